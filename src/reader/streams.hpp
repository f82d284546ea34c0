#pragma once

// Cursors over the streams of a decompressed page. A read past the end stays inside the buffer and
// is found by finished(), so that the hot loops need no error paths.

#include <array>
#include <cstring>
#include <span>

#include "reader/predict.hpp"

namespace meshbake::reader {

/// Zero bytes that must follow the streams.
inline constexpr size_t kStreamPadding = 32;

struct ByteReader {
  const uint8_t* data = nullptr;
  size_t size = 0;
  size_t position = 0;

  [[nodiscard]] uint32_t peek() const { return data[std::min(position, size)]; }
  uint32_t byte() { return data[std::min(position++, size)]; }

  /// Seven bits a byte, low bits first.
  uint32_t varint() {
    uint32_t value = 0;
    for (int shift = 0; shift < 35; shift += 7) {
      const uint32_t next = byte();
      value |= (next & 0x7F) << shift;
      if (next < 0x80) break;
    }
    return value;
  }

  [[nodiscard]] bool finished() const { return position == size; }
};

using Streams = std::array<ByteReader, format::kStreamCount>;

/// Per component of a shape: the bits to take off the width, and whether a leading one is implied.
struct ShapeRule {
  std::array<uint8_t, 4> drop, lead;
};

inline constexpr auto kShapeRules = [] {
  std::array<ShapeRule, 256> rules = {};
  for (uint32_t shape = 0; shape < rules.size(); ++shape) {
    for (uint32_t i = 0, rest = shape; i < 3; ++i, rest /= 6) {
      const uint32_t digit = rest % 6;
      rules[shape].lead[i] = digit < format::kShapeSmall ? 1 : 0;
      rules[shape].drop[i] = digit == format::kShapeZero ? 32 : digit + rules[shape].lead[i];
    }
  }
  return rules;
}();

/// Reads one run of values from a channel. It works on copies of the cursors, which can then live
/// in registers, and finish() stores them back.
template <uint32_t kComponents>
class ChannelReader {
 public:
  ChannelReader(Streams& streams, uint32_t channel)
      : home_(&streams[format::channelStream(channel, 0)]),
        symbols_(home_[format::kSymbols]),
        shapes_(home_[format::kShapes]),
        bits_(home_[format::kBits].data),
        bit_limit_(home_[format::kBits].size * 8),
        bit_(home_[format::kBits].position * 8) {}

  void finish() {
    home_[format::kSymbols] = symbols_;
    home_[format::kShapes] = shapes_;
    home_[format::kBits].position = (bit_ + 7) / 8;
  }

  /// A value that has no prediction.
  format::Lane plain() { return residual(symbols_.byte() & 31); }

  /// Sets values[i] and misses[i].
  void value(uint32_t i, const format::Links& links, format::Lane prediction, format::Lane* values,
             format::Lane* misses) {
    const uint32_t symbol = symbols_.byte();
    const uint32_t mode = symbol >> 5;
    if (mode >= format::kNewEarlierValue) {
      distance_ = std::min(home_[format::kDistances].varint(), i - 1) + 1;
    }
    const format::Lane result =
        format::baseOf(mode, i, links, prediction, values, misses, distance_) +
        residual(symbol & 31);
    values[i] = result;
    misses[i] = result - prediction;
  }

 private:
  format::Lane residual(uint32_t width_code) {
    const int width = static_cast<int>(width_code) + (width_code == format::kFullWidth ? 1 : 0);
    const ShapeRule& rule = kShapeRules[shapes_.peek()];
    shapes_.position += width != 0 ? 1 : 0;
    const size_t start = std::min(bit_, bit_limit_);
    size_t bit = start;
    std::array<uint32_t, 3> out = {};
    for (uint32_t k = 0; k < kComponents; ++k) {
      const int spare = width - rule.drop[k];
      const int count = std::max(spare, 0);
      uint64_t word = 0;
      std::memcpy(&word, bits_ + bit / 8, sizeof word);
      const uint64_t top = uint64_t{1} << count;
      const uint64_t lead = top & (0 - uint64_t{rule.lead[k] & (spare >= 0 ? 1U : 0U)});
      out[k] = format::unzigzag(static_cast<uint32_t>(((word >> (bit % 8)) & (top - 1)) | lead));
      bit += count;
    }
    bit_ += bit - start;
    return {out[0], out[1], out[2], 0};
  }

  ByteReader* home_;
  ByteReader symbols_, shapes_;
  const uint8_t* bits_;
  size_t bit_limit_, bit_;
  uint32_t distance_ = 1;
};

}  // namespace meshbake::reader
