#pragma once

// A lane of values as a compressed page codes it: each is a residual, stored as a symbol, a shape
// and bits, plus the base that its mode names.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "compiler/hints.hpp"
#include "compiler/vector4.hpp"
#include "format/format.hpp"
#include "format/walker.hpp"

namespace meshbake::format {

/// Up to three components of a vertex, coded together; an attribute of four is two lanes of two.
/// The last word pads it to a vector register, and is zero.
using Lane = Uint4;

inline Lane zigzag(Lane values) {
  return (values << 1) ^ -(values >> 31);
}
inline Lane unzigzag(Lane codes) {
  return (codes >> 1) ^ -(codes & 1);
}

/// Word `index` from an address. In a loop over lanes, compilers run this in vectors, and not `[]`.
inline uint32_t wordOf(const void* from, size_t index) {
  uint32_t word = 0;
  std::memcpy(&word, static_cast<const uint8_t*>(from) + index * sizeof word, sizeof word);
  return word;
}

/// All ones or all zeros, to choose without a branch.
constexpr uint32_t maskOf(bool condition) {
  return 0U - static_cast<uint32_t>(condition);
}

inline uint32_t laneCount(const MbAttribute& attribute) {
  return wordCount(attribute) == 4 ? 2 : 1;
}

inline uint32_t laneComponents(const MbAttribute& attribute) {
  return wordCount(attribute) == 3 ? 3 : 2;
}

/// A symbol is a mode above this many bits for the code of its residual's width.
inline constexpr uint32_t kWidthBits = 5;
inline constexpr uint32_t kWidthCodes = 1U << kWidthBits;

/// What a residual is added to.
enum Mode : uint32_t {
  kPredicted,
  kFromA,
  kFromB,
  kFromSibling,
  kEarlierValue,     ///< The value a distance back.
  kEarlierStep,      ///< The value at a, plus the step from its own a to the value a distance back.
  kNewEarlierValue,  ///< These two set the distance first.
  kNewEarlierStep,
};
inline constexpr uint32_t kFullWidth = 31;  ///< Stands for 32 bits.

/// A shape holds a digit per component, in base 6: 0 to 3 if it is that many bits narrower than
/// the widest, kShapeSmall if narrower still, kShapeZero if it is zero.
inline constexpr uint32_t kShapeSmall = 4;
inline constexpr uint32_t kShapeZero = 5;
inline constexpr uint32_t kShapeDigits = 6;  ///< Three of them fit a byte.

/// How a component's zigzag code is stored: `count` low bits, under a leading one if `lead` is 1.
struct BitField {
  uint8_t count, lead;
};

/// From a shape's digit and the code of the residual's width. In bytes, so that many fit a vector.
constexpr BitField bitFieldOf(uint8_t digit, uint8_t code) {
  const uint8_t width = code == kFullWidth ? 32 : code;
  const uint8_t left = (digit == kShapeZero ? 0 : std::max(width, digit) - digit);
  const uint8_t lead = std::min<uint8_t>(left, digit < kShapeSmall ? 1 : 0);
  return {static_cast<uint8_t>(left - lead), lead};
}

/// Three fields up to this width, from any bit of a byte, fit in 64 bits.
inline constexpr uint32_t kNarrowWidth = 18;

/// Every base is a sum v[x] + v[y] - v[z], in which terms that a mode lacks are v[0] and cancel.
/// So modes differ only in indices, which are chosen without a branch.
struct Terms {
  uint32_t x, y, z;
};

/// Links in whole words, and read so, since compilers cannot spread smaller fields over vectors.
struct WideLinks {
  uint32_t a, b, o, sibling, birth;

  explicit WideLinks(const Links& links) {
    static_assert(offsetof(Links, o) == 4 && offsetof(Links, birth) == 10);
    a = wordOf(&links, 0) & 0xFFFF, b = wordOf(&links, 0) >> 16;
    o = wordOf(&links, 1) & 0xFFFF, sibling = wordOf(&links, 1) >> 16;
    birth = wordOf(&links, 2) >> 16;
  }
};

/// For a mode below kEarlierValue.
inline Terms nearTerms(uint32_t mode, const WideLinks& own, Terms predicted) {
  const auto in = [mode](uint32_t wanted) { return maskOf(mode == wanted); };
  return {(predicted.x & in(kPredicted)) | (own.a & in(kFromA)) | (own.b & in(kFromB)) |
              (own.sibling & in(kFromSibling)),
          predicted.y & in(kPredicted), predicted.z & in(kPredicted)};
}

/// For the other modes. The distance is at most i.
constexpr Terms farTerms(uint32_t mode, uint32_t i, const Links* links, uint32_t distance) {
  static_assert(kEarlierStep % 2 == 1 && kNewEarlierStep % 2 == 1);
  const uint32_t steps = 0U - mode % 2;
  return {i - distance, links[i].a & steps, links[i - distance].a & steps};
}

/// Lanes are coded in blocks, which fill the widest vectors many times over while their arrays stay
/// in the first cache.
inline constexpr size_t kLaneBlock = 128;
template <class T>
struct alignas(64) PerBlock : std::array<T, kLaneBlock> {};  // No vector spans two cache lines.
using BlockWords = std::array<PerBlock<uint32_t>, 3>;        ///< By component.

/// The cell of a position that stands in for vertex 0.
inline Lane originLane(const MbMesh& mesh) {
  const auto word = [](float cell) { return static_cast<uint32_t>(static_cast<int32_t>(cell)); };
  return Lane{word(mesh.grid_origin.x), word(mesh.grid_origin.y), word(mesh.grid_origin.z), 0};
}

/// A position in MB_FORMAT_COMPACT, from its cell less the origin's.
inline uint64_t compactPosition(uint64_t x, uint64_t y, uint64_t z) {
  return x | y << kCellBits | z << (2 * kCellBits);
}

}  // namespace meshbake::format
