#include "reader/lane_reader.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "compiler/hints.hpp"
#include "format/predict.hpp"

namespace meshbake::reader {
namespace {

using namespace format;

constexpr uint8_t kFirstFarSymbol = kEarlierValue << kWidthBits;
static_assert(kFirstFarSymbol == 0x80, "a symbol's top bit says whether it looks a distance back");
constexpr uint8_t kFirstNewSymbol = kNewEarlierValue << kWidthBits;
constexpr size_t kMaskBits = 64;

/// The top bits of up to kMaskBits bytes. It reads that many in any case.
uint64_t topBits(const uint8_t* bytes, size_t count) {
  uint64_t mask = 0;
  for (size_t k = 0; k < kMaskBits; k += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, bytes + k, sizeof eight);
    // The product gathers them in its own top byte.
    mask |= (eight & 0x8080808080808080) * 0x0002040810204081 >> 56 << k;
  }
  return count < kMaskBits ? mask & ((uint64_t{1} << count) - 1) : mask;
}

/// As `count` calls of varint(), each of which would wait for the bytes of the one before.
MESHBAKE_ALWAYS_INLINE inline void readVarints(ByteReader& stream, uint32_t* out, size_t count) {
  for (const uint32_t* const last = out + count; out != last;) {
    const uint8_t* bytes = stream.data + std::min(stream.position, stream.size);
    const uint64_t go_on = topBits(bytes, kMaskBits);
    const uint64_t longer = go_on & go_on >> 1;  // Than two bytes.
    size_t at = 0;
    for (uint64_t ends = ~go_on & ~longer & (longer - 1); ends != 0 && out != last;
         ends &= ends - 1) {
      const size_t end = std::countr_zero(ends);
      *out++ = (bytes[at] & 0x7F) | bytes[end] << 7 * (end - at);
      at = end + 1;
    }
    stream.position += at;
    if (at == 0) *out++ = stream.varint();
  }
}

/// Sets the terms of the values that look a distance back, and returns the last distance.
MESHBAKE_ALWAYS_INLINE inline uint32_t setFarTerms(const uint8_t* symbols, const Links* links,
                                                   ByteReader& stream, uint32_t distance,
                                                   Block& block) {
  const size_t count = block.count;
  uint8_t new_count = 0;
  for (size_t k = 0; k < count; ++k) new_count += symbols[k] >= kFirstNewSymbol ? 1 : 0;
  std::array<uint32_t, kLaneBlock + 1> codes;  // Each is a distance less one.
  codes[0] = distance - 1;
  readVarints(stream, &codes[1], new_count);

  const uint32_t* code = codes.data();
  uint32_t modes = 0;
  for (size_t begin = 0; begin < count; begin += kMaskBits) {
    for (uint64_t mask = topBits(symbols + begin, count - begin); mask != 0; mask &= mask - 1) {
      const size_t k = begin + std::countr_zero(mask);
      const auto i = static_cast<uint32_t>(block.first + k);
      const uint32_t mode = block.modes[k];
      const uint32_t is_new = (mode - kEarlierValue) / 2;
      code += is_new;
      // A new distance is cut short to i, and an old one to what it was.
      distance = std::min(*code, std::min(i, distance + is_new * kMaxSegmentVertices) - 1) + 1;
      block.setTerms(k, farTerms(mode, i, links, distance));
      modes |= mode;
    }
  }
  block.has_steps = modes % 2 != 0;
  return distance;
}

template <class Predictor>
bool readValues(Streams& streams, uint32_t channel, uint32_t components, const Links* links,
                size_t count, const Predictor predictor, Lane* values) {
  ResidualReader residuals(streams, channel, components);
  ByteReader& distances = streams[channelStream(channel, kDistances)];
  uint32_t distance = 1;
  Block block;
  for (block.first = 1; block.first <= count; block.first += kLaneBlock) {
    block.count = std::min(kLaneBlock, count + 1 - block.first);
    const uint8_t* const symbols = residuals.read(block.count, block.residuals);
    if (symbols == nullptr) return false;
    runFastest([&, symbols, links, predictor, values] {
      uint8_t any = 0;
      for (size_t k = 0; k < kLaneBlock; ++k) {
        block.modes[k] = symbols[k] >> kWidthBits;
        any |= symbols[k];
      }
      block.setNearTerms(links, predictor);
      if (any >= kFirstFarSymbol)
        distance = setFarTerms(symbols, links, distances, distance, block);
      predictor.addBases(block, values, values + block.first);
    });
  }
  return true;
}

}  // namespace

bool readCells(Streams& streams, const Connectivity& c, Lane* cells) {
  return readValues(streams, MB_POSITION, 3, c.points, c.point_count, kPositionPredictor, cells);
}

bool readLane(Streams& streams, const MbAttribute& attribute, const Connectivity& c,
              const Lane* cells, Lane* values) {
  values[0] = Lane{};
  return withPredictor(attribute, c, cells, values, [&](const auto& predictor) {
    return readValues(streams, channelOf(attribute.semantic), laneComponents(attribute), c.vertices,
                      c.vertex_count, predictor, values);
  });
}

}  // namespace meshbake::reader
