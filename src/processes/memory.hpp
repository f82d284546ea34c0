#pragma once

#include <cstdint>
#include <filesystem>

namespace meshbake {

/// The machine's memory, or the limit of this process's control group if that is lower.
uint64_t availableMemory();

/// The lowest limit of a process's control group, of version 1 or 2, and of those above it, or
/// UINT64_MAX. `process` is its folder in /proc.
uint64_t controlGroupLimit(const std::filesystem::path& process);

}  // namespace meshbake
