#include "platform/crash_guard.hpp"

#include <array>
#include <atomic>
#include <cmath>
#include <csignal>

#include "platform/program.hpp"
#include "platform/windows/win32.hpp"

namespace meshbake::platform {
namespace {

std::atomic<void (*)(DWORD)> fault_handler = nullptr;

[[noreturn]] void endWith(const std::string& line) {
  DWORD count = 0;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), line.data(), static_cast<DWORD>(line.size()), &count,
            nullptr);
  exitNow(1);
}

}  // namespace

void onFault(void (*handler)(DWORD)) {
  fault_handler = handler;
  if (handler == nullptr) return;
  ULONG room = 64 << 10;  // For the handler, since the stack may be what ran out.
  SetThreadStackGuarantee(&room);
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* fault) -> LONG {
    if (const auto handle = fault_handler.load()) handle(fault->ExceptionRecord->ExceptionCode);
    return EXCEPTION_CONTINUE_SEARCH;
  });
  std::signal(SIGABRT, [](int) {
    if (const auto handle = fault_handler.load()) handle(kAborted);
  });
}

struct CrashGuard::State {
  static inline std::atomic<State*> active = nullptr;

  std::array<std::string, kFaults.size()> lines;
  std::string timeout_line;
  std::atomic<int64_t> ticks_left;
  HANDLE timer = nullptr;

  static void CALLBACK tick(void* state, BOOLEAN /*has_fired*/) {
    auto& self = *static_cast<State*>(state);
    if (--self.ticks_left == 0) endWith(self.timeout_line);
  }
};

CrashGuard::CrashGuard(double seconds, std::string timeout_line, const LineFor& lineFor)
    : state_(std::make_unique<State>()) {
  for (size_t i = 0; i < kFaults.size(); ++i) state_->lines[i] = lineFor(kFaults[i].second);
  state_->timeout_line = std::move(timeout_line);
  State::active = state_.get();
  onFault([](DWORD code) { endWith(State::active.load()->lines[faultOf(code)]); });
  // The ticks that fall while the machine sleeps arrive as one.
  const double ticks = std::ceil(seconds);
  state_->ticks_left = static_cast<int64_t>(ticks);
  const auto milliseconds = static_cast<DWORD>(std::ceil(1e3 * seconds / ticks));
  CreateTimerQueueTimer(&state_->timer, nullptr, State::tick, state_.get(), milliseconds,
                        milliseconds, WT_EXECUTEINTIMERTHREAD);
}

CrashGuard::~CrashGuard() {
  DeleteTimerQueueTimer(nullptr, state_->timer, INVALID_HANDLE_VALUE);  // Waits for a last tick.
  onFault(nullptr);
}

}  // namespace meshbake::platform
