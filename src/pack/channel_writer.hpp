#pragma once

#include <cstring>

#include "base/float4.hpp"
#include "compiler/hints.hpp"
#include "format/lane.hpp"
#include "pack/stream_writer.hpp"

namespace meshbake {

struct ComponentCode {
  uint32_t mask;
  uint16_t count, digit;
};

/// By the code of a residual's width, and by a component's width.
inline constexpr auto kComponentCodes = [] {
  std::array<std::array<ComponentCode, 33>, format::kWidthCodes> codes = {};
  for (uint32_t code = 0; code < codes.size(); ++code) {
    const uint32_t width = code == format::kFullWidth ? 32 : code;
    for (uint32_t own = 0; own <= width; ++own) {
      const uint32_t digit =
          own == 0 ? format::kShapeZero : std::min(width - own, format::kShapeSmall);
      const uint8_t count = format::bitFieldOf(digit, code).count;
      codes[code][own] = {(1U << count) - 1, count, static_cast<uint16_t>(digit)};
    }
  }
  return codes;
}();

/// std::bit_width() of each, from the exponents of floats: x86 scans bits slowly.
inline format::Lane bitWidths(format::Lane codes) {
  // With no two ones side by side, rounding cannot carry into a higher bit.
  const Int4 sparse = std::bit_cast<Int4>(codes & ~(codes >> 1));
  const Float4 size =
      max(convert<Float4>(sparse & INT32_MAX) +
              std::bit_cast<Float4>((sparse >> 31) & std::bit_cast<int32_t>(0x1p31F)),
          Float4{} + 0.5F);
  return (std::bit_cast<format::Lane>(size) >> 23) - 126;
}

/// Writes one run of at most `count` values to a channel: the inverse of reader::readResiduals().
template <uint32_t kComponents>
class ChannelWriter {
 public:
  ChannelWriter(StreamWriters& streams, uint32_t channel, size_t count)
      : home_(&streams[format::channelStream(channel, 0)]),
        symbols_(home_[format::kSymbols].room(count)),
        shapes_(home_[format::kShapes].room(count + 1)),
        bits_(home_[format::kBits].room(12 * count + 16)) {}

  void finish() {
    home_[format::kSymbols].advanceTo(symbols_);
    home_[format::kShapes].advanceTo(shapes_);
    home_[format::kBits].advanceTo(bits_ + (pending_count_ + 7) / 8);
  }

  MESHBAKE_ALWAYS_INLINE void write(uint32_t mode, format::Lane residual) {
    using namespace format;
    const Lane codes = zigzag(residual);
    const uint32_t third = kComponents == 3 ? codes[2] : 0;
    if ((codes[0] | codes[1] | third) == 0) {
      *symbols_++ = static_cast<uint8_t>(mode << kWidthBits);
      return;
    }
    const Lane widths = bitWidths(codes);
    const uint32_t width =
        std::min(std::max({widths[0], widths[1], kComponents == 3 ? widths[2] : 0}), kFullWidth);
    const auto& row = kComponentCodes[width];
    uint64_t pending = pending_;
    uint32_t count = pending_count_;
    uint8_t* bits = bits_;
    const auto flush = [&] {
      std::memcpy(bits, &pending, sizeof pending);
      bits += count / 8;
      pending >>= count & ~7U;
      count &= 7;
    };
    const auto put = [&](int k) {
      const ComponentCode& component = row[widths[k]];
      pending |= uint64_t{codes[k] & component.mask} << count;
      count += component.count;
      return component.digit;
    };
    uint32_t shape = put(0);
    if (width > kNarrowWidth) flush();
    shape += kShapeDigits * put(1);
    if (kComponents == 3 && width > kNarrowWidth) flush();
    shape += kShapeDigits * kShapeDigits * (kComponents == 3 ? put(2) : kShapeZero);
    flush();
    pending_ = pending;
    pending_count_ = count;
    bits_ = bits;
    *symbols_++ = static_cast<uint8_t>(mode << kWidthBits | width);
    *shapes_++ = static_cast<uint8_t>(shape);
  }

 private:
  ByteWriter* home_;
  uint8_t* symbols_;
  uint8_t* shapes_;
  uint8_t* bits_;
  uint64_t pending_ = 0;
  uint32_t pending_count_ = 0;
};

}  // namespace meshbake
