#pragma once

// The numbers of the nodes' transforms, a byte of code each. Artists copy and snap objects, so most
// repeat a recent one but for the sign, and exporters' arithmetic leaves others a few floats from
// the one before. Only the rest are stored, as floats where that is exact.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace meshbake::format {

inline constexpr uint32_t kNearFloats = 16;     ///< Each way. More found no further ones in models.
inline constexpr uint32_t kRecentNumbers = 64;  ///< About what twenty nodes bring.

/// From kFirstNear on, the lowest bit is the sign.
enum NumberCode : uint32_t {
  kNewFloat,
  kNewDouble,
  kFirstNear,
  kFirstRecent = kFirstNear + 4 * kNearFloats,
  kNumberCodes = kFirstRecent + 2 * kRecentNumbers,
};

/// The sizes of the last different numbers, latest first.
class RecentNumbers {
 public:
  /// For a code from kFirstNear on, below kNumberCodes.
  [[nodiscard]] double valueOf(uint32_t code) const {
    const double size =
        code >= kFirstRecent
            ? sizes_[(code - kFirstRecent) / 2]
            : std::bit_cast<float>(floatBits(sizes_[0]) + (code - kFirstNear) / 2 - kNearFloats);
    return code % 2 != 0 ? -size : size;
  }

  [[nodiscard]] uint32_t codeOf(double value) const {
    const double size = std::abs(value);
    const uint32_t sign = std::signbit(value) ? 1 : 0;
    if (const uint32_t place = find(size); place < kRecentNumbers)
      return kFirstRecent + 2 * place + sign;
    if (static_cast<float>(size) != size) return kNewDouble;
    const uint32_t step = floatBits(size) - floatBits(sizes_[0]) + kNearFloats;
    return step < 2 * kNearFloats ? kFirstNear + 2 * step + sign : uint32_t{kNewFloat};
  }

  /// Follows every number.
  void note(double value) {
    const uint32_t place = std::min(find(std::abs(value)), kRecentNumbers - 1);
    std::copy_backward(sizes_.begin(), sizes_.begin() + place, sizes_.begin() + place + 1);
    sizes_[0] = std::abs(value);
  }

 private:
  static uint32_t floatBits(double size) {
    return std::bit_cast<uint32_t>(static_cast<float>(size));
  }
  [[nodiscard]] uint32_t find(double size) const {
    return static_cast<uint32_t>(std::ranges::find(sizes_, size) - sizes_.begin());
  }

  std::array<double, kRecentNumbers> sizes_ = {};
};

}  // namespace meshbake::format
