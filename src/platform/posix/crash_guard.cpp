#include "platform/crash_guard.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <csignal>
#include <cstring>
#include <utility>

namespace meshbake::platform {

struct CrashGuard::State {
  static constexpr std::array kSignals = {SIGALRM, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
  static inline std::atomic<State*> active = nullptr;

  std::array<std::string, kSignals.size()> lines;
  std::array<struct sigaction, kSignals.size()> old_actions;
  std::atomic<int64_t> ticks_left;
  /// The handler runs here, since the thread's own stack may be what ran out. A signal's frame
  /// takes up to 11 kB, with the largest vector registers.
  std::array<char, 64 << 10> stack;
  stack_t old_stack;

  static void handle(int number) {
    State* const state = active;
    if (state == nullptr || (number == SIGALRM && --state->ticks_left > 0)) return;
    const std::string& line = state->lines[std::ranges::find(kSignals, number) - kSignals.begin()];
    [[maybe_unused]] const ssize_t count = write(STDERR_FILENO, line.data(), line.size());
    _exit(1);
  }
};

CrashGuard::CrashGuard(double seconds, std::string timeout_line, const LineFor& lineFor)
    : state_(std::make_unique_for_overwrite<State>()) {
  // The ticks that fall while the process is suspended arrive as one.
  const double ticks = std::ceil(seconds);
  state_->ticks_left = static_cast<int64_t>(ticks);
  const stack_t stack = {state_->stack.data(), 0, state_->stack.size()};
  sigaltstack(&stack, &state_->old_stack);
  state_->lines[0] = std::move(timeout_line);
  struct sigaction action = {};
  action.sa_handler = State::handle;
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  for (size_t i = 0; i < State::kSignals.size(); ++i) {
    const int number = State::kSignals[i];
    if (number != SIGALRM) state_->lines[i] = lineFor(strsignal(number));
    sigaction(number, &action, &state_->old_actions[i]);
  }
  State::active = state_.get();
  const auto microseconds = static_cast<suseconds_t>(1e6 * seconds / ticks);
  const timeval tick = {microseconds / 1'000'000, microseconds % 1'000'000};
  const itimerval timer = {tick, tick};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

CrashGuard::~CrashGuard() {
  const itimerval stopped = {};
  setitimer(ITIMER_REAL, &stopped, nullptr);
  State::active = nullptr;
  // SIGALRM keeps our handler, for a last tick that is on its way to another thread.
  for (size_t i = 1; i < State::kSignals.size(); ++i) {
    sigaction(State::kSignals[i], &state_->old_actions[i], nullptr);
  }
  sigaltstack(&state_->old_stack, nullptr);
}

}  // namespace meshbake::platform
