#include "platform/threads.hpp"

#include <sched.h>

namespace meshbake::platform {

int currentCore() {
  return sched_getcpu();
}

void leaveCore(int core) {
  cpu_set_t allowed;
  if (currentCore() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace meshbake::platform
