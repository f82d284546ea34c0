#include "platform/program.hpp"

#include <fcntl.h>
#include <io.h>

#include <atomic>
#include <string>

#include "platform/windows/win32.hpp"

namespace meshbake::platform {
namespace {

/// The console is shared with the shell, which gets its own back. Zero if there is none to restore.
UINT old_code_page = 0;
std::atomic<void (*)(int)> interrupt_handler = endByInterrupt;

}  // namespace

std::filesystem::path programPath() {
  constexpr DWORD kLongestPath = 32'768;
  std::wstring path(kLongestPath, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), kLongestPath));
  return path;
}

void prepareStreams() {
  _setmode(_fileno(stdout), _O_BINARY);
  _setmode(_fileno(stderr), _O_BINARY);
  std::setvbuf(stderr, nullptr, _IONBF, 0);  // In a file or pipe it would be buffered.
  if (const UINT page = GetConsoleOutputCP(); page != CP_UTF8) old_code_page = page;
  SetConsoleOutputCP(CP_UTF8);
}

bool isTerminal(FILE* stream) {
  HANDLE console = GetStdHandle(stream == stdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  DWORD mode = 0;
  return GetConsoleMode(console, &mode) != 0 &&
         SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

void holdOwnTerminal() {
  DWORD process = 0;
  if (GetConsoleProcessList(&process, 1) != 1 || !isTerminal(stderr)) return;
  std::fputs("Press Enter to close this window.", stderr);
  std::getchar();
}

// The system ends the process when a handler of a closing console returns, so this never does.
void interrupt() {
  interrupt_handler.load()(1);
  for (;;) Sleep(INFINITE);
}

void onInterrupt(void (*handler)(int)) {
  interrupt_handler = handler;
  SetConsoleCtrlHandler([](DWORD) -> BOOL { interrupt(); }, TRUE);
}

void endByInterrupt(int /*reason*/) {
  exitNow(static_cast<int>(STATUS_CONTROL_C_EXIT));
}

// ExitProcess would run each DLL's clean-up, after killing the threads that may hold its locks.
void exitNow(int code) {
  if (old_code_page != 0) SetConsoleOutputCP(old_code_page);
  for (;;) TerminateProcess(GetCurrentProcess(), static_cast<UINT>(code));
}

}  // namespace meshbake::platform
