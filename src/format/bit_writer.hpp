#pragma once

#include <cstdint>
#include <cstring>

namespace meshbake::format {

/// Appends fields of up to kWidest bits to memory that it never reads, and that has 8 bytes to
/// spare.
struct BitWriter {
  static constexpr uint32_t kWidest = 56;
  uint8_t* next;
  uint64_t pending = 0;
  uint32_t filled = 0;

  void put(uint64_t value, uint32_t width) {
    pending |= value << filled;
    filled += width;
    std::memcpy(next, &pending, sizeof pending);
    next += filled / 8;
    pending >>= filled & ~7U;
    filled %= 8;
  }
};

}  // namespace meshbake::format
