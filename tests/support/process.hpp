#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "platform/handle.hpp"
#include "support/folders.hpp"
#include "support/missing.hpp"

namespace meshbake::test {

struct RunOptions {
  std::filesystem::path folder = {};          ///< The working folder; empty keeps ours.
  std::vector<std::string> environment = {};  ///< `NAME=value` sets, and `NAME` alone unsets.
  bool has_console = false;  ///< One of its own, which Process::interrupt() needs on Windows.
};

/// The exit code after Ctrl-C.
inline constexpr int kInterrupted = kIsWindows ? static_cast<int>(0xC000013A) : 130;

struct RunResult {
  int exit_code = 0;  ///< 128 plus the signal, if one ended the process.
  std::string out, err;
};

/// A running program, found on the PATH, that leads a process group. The group is killed when this
/// goes out of scope.
class Process {
 public:
  explicit Process(const std::vector<std::string>& words, const RunOptions& options = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] int id() const { return id_; }
  /// What it has printed so far.
  [[nodiscard]] RunResult output() const;
  RunResult wait();
  /// As Ctrl-C does.
  void interrupt() const;

 private:
  int awaitExit();

  platform::Handle handle_;  ///< On Windows.
  TempFolder streams_;
  int id_ = 0;
};

/// Runs a program to its end. A check that fails next shows the command and what it printed.
RunResult run(const std::vector<std::string>& words, const RunOptions& options = {});

/// The executable of this build. A test program that runs it must depend on the target `meshbake`.
std::string meshbakePath();
RunResult runMeshbake(std::vector<std::string> arguments, const RunOptions& options = {});

/// Calls reportMissing() unless the program is on the PATH.
void requireProgram(const std::string& name);

/// Waits for a condition, and returns false if it does not hold within half a minute.
bool eventually(const std::function<bool()>& condition);

/// The content of a file, or nothing if there is none.
std::string readText(const std::filesystem::path& path);

}  // namespace meshbake::test
