#pragma once

#include <string_view>

namespace meshbake::test {

/// Ends the running test for want of something that can be installed: a driver, a program or the
/// corpus. The test is skipped, or fails if MESHBAKE_TEST_ALL is set, as it is in CI. A plain SKIP
/// is only for what the kernel or the kind of build rules out.
void reportMissing(std::string_view what);

/// On Windows, skips a test that uses this thing of Linux.
void requireLinux(std::string_view what);

}  // namespace meshbake::test
