#pragma once

#include <cstdint>
#include <filesystem>

namespace meshbake {

/// The machine's memory, or the limit of this process's control group if that is lower.
uint64_t availableMemory();

/// The most threads that a budget has room for.
unsigned threadsWithin(uint64_t budget);

/// Keeps the heaps of this process's threads, which are some of `threads`, to a small part of it.
void fitHeapsTo(uint64_t budget, uint64_t threads);

/// The lowest limit of a process's control group, of version 1 or 2, and of those above it, or
/// UINT64_MAX. `process` is its folder in /proc.
uint64_t controlGroupLimit(const std::filesystem::path& process);

}  // namespace meshbake
