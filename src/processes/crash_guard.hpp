#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace meshbake {

/// What became of a task, as the rest of a sentence about it.
std::string crashCause(int signal);
std::string timeoutCause(double seconds);
inline constexpr std::string_view kBakeTimeoutAdvice = "; see BatchOptions::timeout_seconds";

/// For a process with one task, where starting a worker would slow a small bake. While this lives,
/// a crash or running out of time prints a line on standard error and ends the process with exit
/// code 1. There may be one at a time, made and destroyed on the thread that starts the task.
class CrashGuard {
 public:
  /// Turns a cause into all that is printed.
  using LineFor = std::function<std::string(std::string_view)>;

  /// Time spent suspended does not count.
  CrashGuard(double seconds, std::string_view timeout_advice, const LineFor& lineFor);
  ~CrashGuard();
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace meshbake
