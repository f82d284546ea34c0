#include "reader/streams.hpp"

namespace meshbake::reader {
namespace {

using namespace format;

/// Per shape and component, its digit * 32.
constexpr auto kShapeRows = [] {
  std::array<std::array<uint8_t, 4>, 256> rows = {};
  for (uint32_t shape = 0; shape < rows.size(); ++shape) {
    for (uint32_t k = 0, rest = shape; k < 3; ++k, rest /= 6) rows[shape][k] = rest % 6 * 32;
  }
  return rows;
}();

/// Between tests for the end of the streams, so many residuals cannot pass their padding.
constexpr uint32_t kRun = (kStreamPadding - 8) / 12;

template <uint32_t kComponents>
bool readRuns(const uint8_t* symbols, ByteReader& shapes, ByteReader& bits, uint32_t count,
              Lane* out) {
  const uint8_t* shape = shapes.data + shapes.position;
  const uint8_t* const bytes = bits.data;
  size_t bit = bits.position * 8;
  const auto next_word = [&] {
    uint64_t word = 0;
    std::memcpy(&word, bytes + bit / 8, sizeof word);
    return word >> bit % 8;
  };
  for (uint32_t begin = 0; begin < count; begin += kRun) {
    for (size_t i = begin, end = std::min(begin + kRun, count); i < end; ++i) {
      const uint32_t width = symbols[i] & 31;
      const auto& rows = kShapeRows[*shape];
      shape += (width + 31) / 32;
      uint64_t word = next_word();
      const auto take = [&](uint32_t k, bool reload) {
        if (k >= kComponents) return 0U;
        if (reload) word = next_word();
        const BitField& field = kBitFields[rows[k] + width];
        const uint32_t code = (static_cast<uint32_t>(word) & field.mask) | field.lead;
        word >>= field.count;
        bit += field.count;
        return code;
      };
      out[i] =
          unzigzag(width <= kNarrowWidth ? Lane{take(0, false), take(1, false), take(2, false), 0}
                                         : Lane{take(0, false), take(1, true), take(2, true), 0});
    }
    shapes.position = static_cast<size_t>(shape - shapes.data);
    bits.position = (bit + 7) / 8;
    if (shapes.position > shapes.size || bits.position > bits.size) return false;
  }
  return true;
}

}  // namespace

const uint8_t* readResiduals(Streams& streams, uint32_t channel, uint32_t components,
                             uint32_t count, Lane* out) {
  ByteReader& symbols = streams[channelStream(channel, kSymbols)];
  if (count > symbols.size - symbols.position) return nullptr;
  const uint8_t* first = symbols.data + symbols.position;
  symbols.position += count;
  const bool whole =
      (components == 3 ? readRuns<3> : readRuns<2>)(first, streams[channelStream(channel, kShapes)],
                                                    streams[channelStream(channel, kBits)], count,
                                                    out);
  return whole ? first : nullptr;
}

}  // namespace meshbake::reader
