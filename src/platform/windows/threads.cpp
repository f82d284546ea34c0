#include "platform/threads.hpp"

#include "platform/windows/win32.hpp"

namespace meshbake::platform {

int currentCore() {
  return static_cast<int>(GetCurrentProcessorNumber());
}

// Windows deals new threads out among the cores by itself.
void leaveCore(int /*core*/) {}

}  // namespace meshbake::platform
