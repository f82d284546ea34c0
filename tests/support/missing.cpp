#include "support/missing.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include "platform/paths.hpp"

namespace meshbake::test {

void reportMissing(std::string_view what) {
  if (std::getenv("MESHBAKE_TEST_ALL") != nullptr) {
    FAIL(what << " is missing, and MESHBAKE_TEST_ALL is set");
  }
  SKIP(what << " is missing");
}

void requireLinux(std::string_view what) {
  if (kIsWindows) SKIP("it needs Linux, for " << what);
}

}  // namespace meshbake::test
