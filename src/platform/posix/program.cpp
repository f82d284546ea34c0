#include "platform/program.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace meshbake::platform {

std::filesystem::path programPath() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

void prepareStreams() {}

bool isTerminal(FILE* stream) {
  return isatty(fileno(stream)) != 0;
}

void holdOwnTerminal() {}

void onInterrupt(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup and shells ignore some for us.
    if (std::signal(number, handler) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

void endByInterrupt(int reason) {
  std::signal(reason, SIG_DFL);
  std::raise(reason);
}

void exitNow(int code) {
  std::_Exit(code);
}

}  // namespace meshbake::platform
