#include "processes/memory.hpp"

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "support/folders.hpp"

namespace meshbake {

TEST_CASE("the memory limit is the lowest of a control group and those above it") {
  test::TempFolder folder;
  const auto limit = [&](const char* groups, const char* root, const char* type) {
    folder.write("self/cgroup", groups);
    folder.write("self/mountinfo", fmt::format("1 0 0:1 / / rw - ext4 /dev/a rw\n"
                                               "2 1 0:2 / {0}/cpu rw - cgroup cgroup rw,cpu\n"
                                               "3 1 0:3 {1} {0}/sys rw shared:4 - {2}\n",
                                               textOf(folder.path()), root, type));
    return controlGroupLimit(folder / "self");
  };
  const char* version_2 = "cgroup2 cgroup2 rw";
  folder.write("sys/jobs/memory.max", "3000\n");
  folder.write("sys/jobs/7/memory.max", "2000\n");
  folder.write("sys/jobs/7/step/memory.max", "max\n");
  CHECK(limit("0::/jobs/7/step\n", "/", version_2) == 2000);
  CHECK(limit("1:cpu:/jobs/7\n0::/jobs/8\n", "/", version_2) == 3000);
  CHECK(limit("0::/\n", "/", version_2) == UINT64_MAX);

  const char* version_1 = "cgroup cgroup rw,memory";
  folder.write("cpu/memory.limit_in_bytes", "1\n");
  folder.write("sys/memory.limit_in_bytes", "5000\n");
  folder.write("sys/jobs/memory.limit_in_bytes", "4000\n");
  CHECK(limit("5:cpu:/\n4:memory:/jobs\n0::/\n", "/", version_1) == 4000);
  CHECK(limit("4:memory:/docker/a\n", "/docker/a", version_1) == 5000);
  CHECK(limit("4:memory:/docker/a/jobs\n", "/docker/a", version_1) == 4000);
}

}  // namespace meshbake
