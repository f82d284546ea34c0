#include "processes/memory.hpp"

#include <algorithm>
#include <fstream>
#include <string>

#include "base/text.hpp"
#include "platform/memory.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

bool listsMemory(std::string_view list) {
  const std::vector<std::string_view> names = split(list, ',');
  return std::ranges::find(names, "memory") != names.end();
}

/// Lines are `ID:CONTROLLERS:PATH`, with no controllers for version 2. See cgroups(7).
fs::path groupOf(const fs::path& process, bool is_version_2) {
  std::ifstream groups(process / "cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (is_version_2 ? controllers.empty() : listsMemory(controllers)) return path;
  }
  return {};
}

}  // namespace

uint64_t controlGroupLimit(const fs::path& process) {
  uint64_t lowest = UINT64_MAX;
  std::ifstream mounts(process / "mountinfo");
  // Lines are `ID PARENT DEVICE ROOT PLACE ... - TYPE SOURCE OPTIONS`. See proc_pid_mountinfo(5).
  for (std::string line; std::getline(mounts, line);) {
    const bool is_version_2 = line.find(" - cgroup2 ") != std::string::npos;
    if (!is_version_2 && line.find(" - cgroup ") == std::string::npos) continue;
    const std::vector<std::string_view> fields = split(line, ' ');
    if (!is_version_2 && !listsMemory(fields.back())) continue;
    // A container's mount starts at its own group, and not at the top.
    const fs::path below = groupOf(process, is_version_2).lexically_relative(fields.at(3));
    fs::path folder = fields.at(4);
    const auto readLimit = [&] {
      std::ifstream file(folder / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
      if (uint64_t limit = 0; file >> limit) lowest = std::min(lowest, limit);  // Or it is `max`.
    };
    readLimit();
    for (const fs::path& name : below) {
      if (name == "..") break;
      folder /= name;
      readLimit();
    }
  }
  return lowest;
}

unsigned threadsWithin(uint64_t budget) {
  constexpr uint64_t kBytesPerThread = 20'000'000;  // A chunk in work takes a quarter of this.
  return static_cast<unsigned>(std::clamp<uint64_t>(budget / kBytesPerThread, 2, UINT16_MAX));
}

void fitHeapsTo(uint64_t budget, uint64_t threads) {
  constexpr uint64_t kLeastKept = 1 << 20;
  platform::limitKeptMemory(std::max(budget / 8 / threads, kLeastKept));
}

uint64_t availableMemory() {
  return std::min(platform::physicalMemory(), controlGroupLimit("/proc/self"));
}

}  // namespace meshbake
