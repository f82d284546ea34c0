#pragma once

namespace meshbake::platform {

int currentCore();

/// Linux often starts a thread on its parent's core, and takes some 15 ms to move it to an idle
/// one: half of a small bake. This moves it at once, and leaves it free to run anywhere after.
void leaveCore(int core);

}  // namespace meshbake::platform
