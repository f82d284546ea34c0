#include "base/bulk_pool.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "meshbake/array.hpp"

namespace meshbake {
namespace {

/// Smaller blocks are left to the heap, which keeps them. The whole holds what a few chunks need.
constexpr size_t kUnitBytes = 16 << 10;
constexpr size_t kUnits = 2048;

/// Hands out the first run of units that is free and long enough.
class Pool {
 public:
  void* take(size_t units) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    for (size_t at = 0; lock && at < kUnits; at += lengths_[at]) {
      if (used_[at]) continue;
      size_t& length = lengths_[at];
      while (at + length < kUnits && !used_[at + length]) length += lengths_[at + length];
      if (length < units) continue;
      if (length > units) lengths_[at + units] = length - units;
      length = units;
      used_[at] = true;
      return start_ + at * kUnitBytes;
    }
    return nullptr;
  }

  bool give(void* block) {
    const uintptr_t at =
        (reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(start_)) / kUnitBytes;
    if (at < kUnits) used_[at] = false;
    return at < kUnits;
  }

 private:
  char* start_ = static_cast<char*>(allocateBulk(kUnits * kUnitBytes));
  std::mutex mutex_;
  // For the first unit of each run.
  std::array<size_t, kUnits> lengths_ = {kUnits};
  std::array<std::atomic<bool>, kUnits> used_ = {};
};

std::atomic<Pool*> open_pool = nullptr;

}  // namespace

void openBulkPool() {
  // Never destroyed, since threads may hold its blocks until after the process has begun to exit.
  static Pool* const pool = new Pool();
  open_pool = pool;
}

void* takeFromPool(size_t bytes) {
  Pool* const pool = open_pool;
  if (pool == nullptr || bytes < kUnitBytes || bytes > kUnits * kUnitBytes / 4) return nullptr;
  return pool->take((bytes + kUnitBytes - 1) / kUnitBytes);
}

bool returnToPool(void* block) noexcept {
  Pool* const pool = open_pool;
  return pool != nullptr && pool->give(block);
}

}  // namespace meshbake
