// Only finding each residual's shape and its first bit must go in order. The other loops run in
// vectors, past the last residual to the end of a whole one.

#include "reader/streams.hpp"

#include "compiler/hints.hpp"
#include "format/cpu.hpp"

namespace meshbake::reader {
namespace {

using namespace format;

static_assert(kLaneBlock * sizeof(uint32_t) * 3 + sizeof(uint64_t) <= kStreamPadding,
              "a block is read before the streams' ends are tested");

constexpr size_t kVectorBytes = 64;

/// For a body so short that the loop itself would count.
MESHBAKE_ALWAYS_INLINE inline void forEachUnrolled(size_t count, const auto& body) {
  size_t i = 0;
  for (; i + 4 <= count; i += 4) body(i), body(i + 1), body(i + 2), body(i + 3);
  for (; i < count; ++i) body(i);
}

/// Where the bits of a block's residuals lie.
template <size_t kComponents>
struct Fields {
  std::array<PerBlock<uint8_t>, kComponents> counts, leads;
  PerBlock<uint8_t> totals;

  MESHBAKE_ALWAYS_INLINE Fields(const uint8_t* codes, const uint8_t* shapes, size_t padded) {
    for (size_t i = 0; i < padded; ++i) {
      uint8_t rest = shapes[i];
      uint8_t total = 0;
      for (size_t k = 0; k < kComponents; ++k) {
        const uint8_t higher = rest / kShapeDigits;
        const BitField field = bitFieldOf(rest - higher * kShapeDigits, codes[i]);
        counts[k][i] = field.count;
        leads[k][i] = field.lead;
        total += field.count;
        rest = higher;
      }
      totals[i] = total;
    }
  }
};

struct BitReader {
  const uint8_t* data;
  size_t position;

  /// Returns at least the next 57 bits, and moves on by `count`.
  uint64_t take(size_t count) {
    uint64_t word = 0;
    std::memcpy(&word, data + position / 8, sizeof word);
    return word >> std::exchange(position, position + count) % 8;
  }
};

/// Puts each component's bits at the bottom of its word, with one load for a whole residual.
template <size_t kComponents>
MESHBAKE_ALWAYS_INLINE inline void takeNarrow(const Fields<kComponents>& fields, size_t count,
                                              size_t padded, BitReader& bits, BlockWords& out) {
  PerBlock<uint64_t> words;
  std::fill_n(&words[padded - kVectorBytes], kVectorBytes, 0);
  forEachUnrolled(count, [&](size_t i) { words[i] = bits.take(fields.totals[i]); });
  for (size_t i = 0; i < padded; ++i) {
    uint32_t low = out[0][i] = wordOf(&words[i], 0);
    uint32_t high = wordOf(&words[i], 1);
    for (size_t k = 1; k < kComponents; ++k) {
      const uint32_t used = fields.counts[k - 1][i];
      out[k][i] = low = low >> used | high << 1 << (31 - used);
      high >>= used;
    }
  }
}

/// Returns the position in `bits` after the block.
template <size_t kComponents>
MESHBAKE_ALWAYS_INLINE inline size_t readBlock(const uint8_t* symbols, size_t count,
                                               ByteReader& shape_stream, BitReader bits,
                                               BlockWords& out) {
  const size_t padded = std::min(count + kVectorBytes - 1, kLaneBlock) & ~(kVectorBytes - 1);
  // A symbol past the end can only choose a slower way, for the same result.
  constexpr uint8_t kWidest = kNarrowWidth * 3 / kComponents;
  PerBlock<uint8_t> codes, spread;
  uint8_t any = 0, any_zero = 0, any_wide = 0;
  for (size_t i = 0; i < padded; ++i) {
    const uint8_t code = codes[i] = symbols[i] % kWidthCodes;
    any |= code;
    any_zero |= code == 0 ? 1 : 0;
    any_wide |= code > kWidest ? 1 : 0;
  }
  if (any == 0) {
    for (size_t k = 0; k < kComponents; ++k) out[k].fill(0);
    return bits.position;
  }

  const uint8_t* shapes = shape_stream.data + shape_stream.position;
  size_t taken = count;
  if (any_zero != 0) {
    spread = {};
    taken = 0;
    forEachUnrolled(count, [&](size_t i) {
      spread[i] = shapes[taken];
      taken += codes[i] != 0 ? 1 : 0;
    });
    shapes = spread.data();
  }
  shape_stream.position += taken;

  const Fields<kComponents> fields(codes.data(), shapes, padded);
  if (any_wide == 0) {
    takeNarrow(fields, count, padded, bits, out);
  } else {
    for (size_t i = 0; i < padded; ++i) {
      for (size_t k = 0; k < kComponents; ++k)
        out[k][i] = static_cast<uint32_t>(bits.take(i < count ? fields.counts[k][i] : 0));
    }
  }
  for (size_t k = 0; k < kComponents; ++k) {
    for (size_t i = 0; i < padded; ++i) {
      const uint32_t used = fields.counts[k][i];
      out[k][i] =
          unzigzag((out[k][i] & ~(UINT32_MAX << used)) | uint32_t{fields.leads[k][i]} << used);
    }
  }
  return bits.position;
}

}  // namespace

const uint8_t* ResidualReader::read(size_t count, BlockWords& out) {
  const uint8_t* symbols = streams_[kSymbols].take(count);
  if (symbols == nullptr) return nullptr;
  ByteReader& shapes = streams_[kShapes];
  ByteReader& bits = streams_[kBits];
  bit_ = runFastest([&] {
    return components_ == 3 ? readBlock<3>(symbols, count, shapes, {bits.data, bit_}, out)
                            : readBlock<2>(symbols, count, shapes, {bits.data, bit_}, out);
  });
  bits.position = (bit_ + 7) / 8;
  return shapes.position <= shapes.size && bits.position <= bits.size ? symbols : nullptr;
}

bool readResiduals(Streams& streams, uint32_t channel, size_t count, Lane* out) {
  ResidualReader reader(streams, channel, 3);
  BlockWords words;
  for (size_t first = 0; first < count; first += kLaneBlock) {
    const size_t size = std::min(kLaneBlock, count - first);
    if (reader.read(size, words) == nullptr) return false;
    for (size_t i = 0; i < size; ++i)
      out[first + i] = Lane{words[0][i], words[1][i], words[2][i], 0};
  }
  return true;
}

}  // namespace meshbake::reader
