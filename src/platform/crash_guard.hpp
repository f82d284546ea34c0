#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace meshbake::platform {

/// For a process with one task, where starting a worker would slow a small bake. While this lives,
/// a crash or running out of time prints a line on standard error and ends the process with exit
/// code 1. There may be one at a time, made and destroyed on the thread that starts the task.
class CrashGuard {
 public:
  /// Turns the name of a fault, as in Ending, into all that is printed.
  using LineFor = std::function<std::string(std::string_view)>;

  /// Time spent suspended does not count.
  CrashGuard(double seconds, std::string timeout_line, const LineFor& lineFor);
  ~CrashGuard();
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace meshbake::platform
