#pragma once

#include <cstring>

#include "pack/stream_writer.hpp"
#include "reader/predict.hpp"

namespace meshbake {

/// Writes one run of at most `count` values to a channel: the inverse of reader::ChannelReader.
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

  void distance(uint32_t distance) { home_[format::kDistances].varint(distance - 1); }

  void write(uint32_t mode, format::Lane residual) {
    using namespace format;
    const std::array codes = {zigzag(residual.x), zigzag(residual.y), zigzag(residual.z)};
    const auto width_of = [](uint32_t code) {
      return static_cast<uint32_t>(std::bit_width(uint64_t{code} * 2 + 1)) - 1;
    };
    const uint32_t width_code = std::min(width_of(codes[0] | codes[1] | codes[2]), kFullWidth);
    const uint32_t width = width_code + (width_code == kFullWidth ? 1 : 0);
    uint32_t shape = 0;
    uint64_t pending = pending_;
    uint32_t pending_count = pending_count_;
    uint8_t* bits = bits_;
    for (uint32_t k = 0, place = 1; k < 3; ++k, place *= 6) {
      const uint32_t own = width_of(codes[k]);
      const uint32_t digit = std::min(width - own, kShapeSmall);
      const uint32_t zero = own == 0 ? UINT32_MAX : 0;
      const uint32_t count = (width - std::min(digit + 1, kShapeSmall)) & ~zero;
      shape += place * std::max(digit, zero & kShapeZero);
      pending |= (codes[k] & ((uint64_t{1} << count) - 1)) << pending_count;
      pending_count += count;
      std::memcpy(bits, &pending, sizeof pending);
      bits += pending_count / 8;
      pending >>= pending_count & ~7U;
      pending_count &= 7;
    }
    std::memcpy(bits, &pending, 1);
    pending_ = pending;
    pending_count_ = pending_count;
    bits_ = bits;
    *symbols_++ = static_cast<uint8_t>(mode << 5 | width_code);
    *shapes_ = static_cast<uint8_t>(shape);
    shapes_ += width != 0 ? 1 : 0;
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
