#pragma once

#include <bit>

#include "compiler/hints.hpp"
#include "format/bit_writer.hpp"
#include "format/lane.hpp"
#include "pack/stream_writer.hpp"

namespace meshbake {

/// Values on their way into a channel, by component, so that loops over them run in vectors.
struct ResidualBlock {
  static constexpr uint32_t kSize = 32;
  struct alignas(64) Row : std::array<uint32_t, kSize> {};

  Row modes = {};
  std::array<Row, 3> residuals = {};
};

/// Writes one run of at most `count` values to a channel: the inverse of reader::readResiduals().
template <uint32_t kComponents>
class ChannelWriter {
 public:
  ChannelWriter(StreamWriters& streams, uint32_t channel, size_t count)
      : home_(&streams[format::channelStream(channel, 0)]),
        symbols_(home_[format::kSymbols].room(count + ResidualBlock::kSize)),
        shapes_(home_[format::kShapes].room(count + 1)),
        bits_{home_[format::kBits].room(12 * count + 16)} {}

  void finish() {
    home_[format::kSymbols].advanceTo(symbols_);
    home_[format::kShapes].advanceTo(shapes_);
    home_[format::kBits].advanceTo(bits_.next + (bits_.filled + 7) / 8);
  }

  /// Writes the block's first `count` values.
  MESHBAKE_ALWAYS_INLINE void write(const ResidualBlock& block, uint32_t count) {
    using namespace format;
    using Row = ResidualBlock::Row;
    Row symbols, shapes, totals;
    std::array<Row, kComponents> fields, lengths;
    uint32_t longest = 0;
    for (size_t j = 0; j < ResidualBlock::kSize; ++j) {
      std::array<uint32_t, kComponents> codes;
      std::array<int32_t, kComponents> widths;
      int32_t widest = 0;
      for (size_t k = 0; k < kComponents; ++k) {
        codes[k] = zigzag(block.residuals[k][j]);
        widest = std::max(widest, widths[k] = bitWidth(codes[k]));
      }
      const uint32_t code = std::min<int32_t>(widest, kFullWidth);
      const int32_t width = code == kFullWidth ? 32 : widest;
      uint32_t shape = kComponents == 3 ? 0 : kShapeZero;
      uint32_t total = 0;
      for (size_t k = kComponents; k-- > 0;) {
        const uint32_t digit =
            widths[k] == 0 ? kShapeZero : std::min<int32_t>(width - widths[k], kShapeSmall);
        // As bitFieldOf() has it, which takes bytes.
        const int32_t length =
            digit == kShapeSmall ? width - kShapeSmall : std::max(widths[k] - 1, 0);
        total += lengths[k][j] = length;
        fields[k][j] = codes[k] ^ (digit == kShapeSmall ? 0 : leadingOne(codes[k]));
        shape = shape * kShapeDigits + digit;
      }
      symbols[j] = block.modes[j] << kWidthBits | code;
      shapes[j] = shape;
      longest = std::max(longest, totals[j] = total);
    }

    std::ranges::transform(symbols, symbols_,
                           [](uint32_t word) { return static_cast<uint8_t>(word); });
    symbols_ += count;
    uint8_t* shape = shapes_;
    BitWriter bits = bits_;
    if (longest <= BitWriter::kWidest) [[likely]] {
      std::array<uint64_t, ResidualBlock::kSize> joined;
      for (size_t j = 0; j < joined.size(); ++j) {
        uint64_t all = fields[kComponents - 1][j];
        for (size_t k = kComponents - 1; k-- > 0;) all = all << lengths[k][j] | fields[k][j];
        joined[j] = all;
      }
      for (size_t j = 0; j < count; ++j) bits.put(joined[j], totals[j]);
    } else {
      for (size_t j = 0; j < count; ++j) {
        for (size_t k = 0; k < kComponents; ++k) bits.put(fields[k][j], lengths[k][j]);
      }
    }
    // A residual of zero has no shape.
    for (size_t j = 0; j < count; ++j) {
      *shape = static_cast<uint8_t>(shapes[j]);
      shape += symbols[j] % kWidthCodes != 0 ? 1 : 0;
    }
    shapes_ = shape;
    bits_ = bits;
  }

 private:
  // std::bit_width() and std::bit_floor(), from the exponent of a float, which any vectors can do.
  static int32_t exponentOfHalf(uint32_t code) {
    // With no two ones side by side, rounding cannot carry into a higher bit.
    const auto half = static_cast<float>(static_cast<int32_t>((code & ~(code >> 1)) >> 1));
    return std::bit_cast<int32_t>(half) >> 23;
  }
  static int32_t bitWidth(uint32_t code) {
    return std::max(exponentOfHalf(code) - 125, static_cast<int32_t>(code & 1));
  }
  static uint32_t leadingOne(uint32_t code) {
    const auto half = static_cast<int32_t>(std::bit_cast<float>(exponentOfHalf(code) << 23));
    return static_cast<uint32_t>(half) << 1 | (code == 1 ? 1 : 0);
  }

  ByteWriter* home_;
  uint8_t* symbols_;
  uint8_t* shapes_;
  format::BitWriter bits_;
};

}  // namespace meshbake
