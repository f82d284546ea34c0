#pragma once

// Prediction of vertex values, shared by the encoder and the decoder. Each function calls
// `code(i, predict)` for i = 1, 2, ..., after which values[i] must hold the true value;
// `predict()` gives the prediction, where `code.predicts(i)` said that it is needed.
// Values are integers that wrap. Shapes are measured in floats, a block at a time in loops that a
// compiler runs in vectors, and with no product that it could fuse with a sum. So every machine
// agrees on every input.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "format/format.hpp"
#include "format/walker.hpp"

#if defined(__FAST_MATH__) || defined(_M_FP_FAST)
#error "Decoding needs IEEE 754 arithmetic; compile the reader without fast math."
#endif

namespace meshbake::format {

/// Up to three components of a vertex, coded together; an attribute of four is two lanes of two.
/// The last word pads it to a vector register, and is zero.
#ifdef __GNUC__
using Lane = uint32_t __attribute__((vector_size(16)));

inline Lane zigzag(Lane values) {
  return (values << 1) ^ -(values >> 31);
}
inline Lane unzigzag(Lane codes) {
  return (codes >> 1) ^ -(codes & 1);
}
#else
struct Lane : std::array<uint32_t, 4> {
  friend Lane operator+(Lane a, Lane b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2], 0}; }
  friend Lane operator-(Lane a, Lane b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2], 0}; }
  friend Lane operator|(Lane a, Lane b) { return {a[0] | b[0], a[1] | b[1], a[2] | b[2], 0}; }
};

inline Lane zigzag(Lane values) {
  return {zigzag(values[0]), zigzag(values[1]), zigzag(values[2]), 0};
}
inline Lane unzigzag(Lane codes) {
  return {unzigzag(codes[0]), unzigzag(codes[1]), unzigzag(codes[2]), 0};
}
#endif

inline uint32_t laneCount(const MbAttribute& attribute) {
  return wordCount(attribute) == 4 ? 2 : 1;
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

/// How a component's zigzag code is stored: `count` low bits, under a leading one or not.
struct BitField {
  uint32_t mask, lead, count;
};

/// By a shape's digit * kWidthCodes + the width's code.
inline constexpr auto kBitFields = [] {
  std::array<BitField, size_t{kShapeDigits} * kWidthCodes> fields = {};
  for (uint32_t digit = 0; digit < kShapeZero; ++digit) {
    for (uint32_t code = digit + 1; code <= kFullWidth; ++code) {
      const bool lead = digit < kShapeSmall;
      const uint32_t count = (code == kFullWidth ? 32 : code) - digit - (lead ? 1 : 0);
      fields[digit * kWidthCodes + code] = {(1U << count) - 1, lead ? 1U << count : 0, count};
    }
  }
  return fields;
}();

/// Three fields up to this width, from any bit of a byte, fit in 64 bits.
inline constexpr uint32_t kNarrowWidth = 18;

/// For any mode but kPredicted. The distance is at most i.
[[gnu::always_inline]] inline Lane baseOf(uint32_t mode, uint32_t i, const Links* links,
                                          const Lane* values, uint32_t distance) {
  const Links& own = links[i];
  const uint32_t earlier = i - distance;
  const std::array<uint32_t, 8> from = {0,       own.a,   own.b,   own.sibling,
                                        earlier, earlier, earlier, earlier};
  const Lane value = values[from[mode]];
  const bool steps = mode == kEarlierStep || mode == kNewEarlierStep;
  return steps ? value + values[own.a] - values[links[earlier].a] : value;
}

/// The cell of a position that stands in for vertex 0.
inline Lane originLane(const MbMesh& mesh) {
  const auto word = [](float cell) { return static_cast<uint32_t>(static_cast<int32_t>(cell)); };
  return Lane{word(mesh.grid_origin.x), word(mesh.grid_origin.y), word(mesh.grid_origin.z), 0};
}

/// A position in MB_FORMAT_COMPACT, from its cell less the origin's.
inline uint64_t compactPosition(Lane cell) {
  return uint64_t{cell[0]} | uint64_t{cell[1]} << kCellBits | uint64_t{cell[2]} << (2 * kCellBits);
}

/// Completes the triangle behind the gate to a parallelogram (Touma and Gotsman 1998).
template <class Code>
void predictParallelogram(const Links* links, uint32_t count, const Lane* values, Code&& code) {
  for (uint32_t i = 1; i <= count; ++i) {
    const Links& l = links[i];
    code(i, [&] { return values[l.a] + values[l.b] - values[l.o]; });
  }
}

template <class Code>
void predictNeighbor(const Links* links, uint32_t count, const Lane* values, Code&& code) {
  for (uint32_t i = 1; i <= count; ++i) code(i, [&] { return values[links[i].a]; });
}

/// Drops the last bit, which keeps the product apart from a sum that follows.
inline float times(float a, float b) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(a * b) & ~1U);
}

struct Vector {
  float x, y, z;
};

inline float dot(Vector a, Vector b) {
  return times(a.x, b.x) + times(a.y, b.y) + times(a.z, b.z);
}

inline Vector cross(Vector a, Vector b) {
  return {times(a.y, b.z) - times(a.z, b.y), times(a.z, b.x) - times(a.x, b.z),
          times(a.x, b.y) - times(a.y, b.x)};
}

/// Fills the widest vectors several times over, while a block's arrays stay in the first cache.
inline constexpr uint32_t kPredictBlock = 64;

/// Differences of cells.
class Arms {
 public:
  void set(size_t i, Lane arm) { std::memcpy(&words_[4 * i], &arm, sizeof arm); }
  Vector operator[](size_t i) const {
    return {static_cast<float>(words_[4 * i]), static_cast<float>(words_[4 * i + 1]),
            static_cast<float>(words_[4 * i + 2])};
  }

 private:
  std::array<int32_t, size_t{4} * kPredictBlock> words_;
};

using NormalSum = std::array<float, 4>;  ///< The last is padding.

/// Adds each triangle's normal, weighted by its area, to its vertices' sums.
inline void sumNormals(const Connectivity& c, const Lane* cells, NormalSum* sums) {
  std::fill_n(sums, c.vertex_count + 1, NormalSum{});
  Arms e, f;
  std::array<NormalSum, kPredictBlock> normals;
  for (uint32_t first = 0; first < c.triangle_count; first += kPredictBlock) {
    const size_t count = std::min(kPredictBlock, c.triangle_count - first);
    const uint16_t* corners = c.corners + size_t{3} * first;
    for (size_t t = 0; t < count; ++t) {
      const auto cell = [&](size_t k) { return cells[c.vertices[corners[3 * t + k]].point]; };
      e.set(t, cell(1) - cell(0));
      f.set(t, cell(2) - cell(0));
    }
    for (size_t t = 0; t < count; ++t) {
      const Vector n = cross(e[t], f[t]);
      normals[t] = {n.x, n.y, n.z, 0};
    }
    for (size_t t = 0; t < count; ++t) {
      const NormalSum n = normals[t];
      for (size_t k = 0; k < 3; ++k) {
        NormalSum& sum = sums[corners[3 * t + k]];
        sum = {sum[0] + n[0], sum[1] + n[1], sum[2] + n[2], sum[3] + n[3]};
      }
    }
  }
}

/// The octahedral cell of a direction, with `limit` cells from the centre to a side.
inline std::array<int32_t, 4> octahedralCell(const NormalSum& n, int32_t limit) {
  // Keeps a sum of zero from being divided by. Any other is at least 1, and does not feel it.
  constexpr float kLeastLength = 0x1p-30F;
  const float scale =
      static_cast<float>(limit) / (std::abs(n[0]) + std::abs(n[1]) + std::abs(n[2]) + kLeastLength);
  // NOLINTBEGIN(bugprone-incorrect-roundings): the format rounds so.
  const auto u = static_cast<int32_t>(times(std::abs(n[0]), scale) + 0.5F);
  const auto v = static_cast<int32_t>(times(std::abs(n[1]), scale) + 0.5F);
  // NOLINTEND(bugprone-incorrect-roundings)
  // A sum that began at 0 is never -0.
  const auto sign = [&](size_t axis) { return std::bit_cast<int32_t>(n[axis]) >> 31; };
  const int32_t fold = sign(2) & (limit - u - v);
  return {((u + fold) ^ sign(0)) - sign(0), ((v + fold) ^ sign(1)) - sign(1), 0, 0};
}

/// Predicts a normal as the area-weighted mean over its vertex's triangles.
template <class Code>
void predictNormals(const Connectivity& c, const Lane* cells, float step, NormalSum* sums,
                    Code&& code) {
  sumNormals(c, cells, sums);
  const auto limit = static_cast<int32_t>(std::lround(1.0 / step));
  std::array<std::array<int32_t, 4>, kPredictBlock> means;
  for (uint32_t first = 1; first <= c.vertex_count; first += kPredictBlock) {
    const size_t count = std::min(kPredictBlock, c.vertex_count + 1 - first);
    for (size_t k = 0; k < count; ++k) means[k] = octahedralCell(sums[first + k], limit);
    for (uint32_t k = 0; k < count; ++k)
      code(first + k, [&] { return std::bit_cast<Lane>(means[k]); });
  }
}

/// An unfolding is in fixed point, with enough bits to place a UV across a whole 16-bit range.
inline constexpr int kUnfoldBits = 16;
inline constexpr float kUnfoldOne = 1 << kUnfoldBits;
/// Limits on an unfolding, which only slivers reach. They keep each factor within an int32, and its
/// product with a difference of values within an int64.
inline constexpr float kMostAcross = 256;
inline constexpr float kMostAlong = 512 * kUnfoldOne;
/// Keeps a gate of no length from being divided by. Any other's square is at least 2^-32, and does
/// not feel it.
inline constexpr float kLeastGateSquare = 0x1p-60F;

/// Where apexes lie once their triangles are unfolded into the planes of those behind their gates:
/// at a + along * (b - a) + across * (a - o), in units of 1 / kUnfoldOne. With no triangle behind,
/// an apex is alone, and a - o stands for the gate turned by a right angle.
struct Unfoldings {
  std::array<int32_t, kPredictBlock> along, across, alone;

  /// Of up to a block.
  Unfoldings(const Links* vertices, const Lane* cells, std::span<const uint32_t> apexes) {
    Arms gates, fronts, backs;
    for (size_t k = 0; k < apexes.size(); ++k) {
      const Links& l = vertices[apexes[k]];
      const Lane origin = cells[vertices[l.a].point];
      gates.set(k, cells[vertices[l.b].point] - origin);
      fronts.set(k, cells[l.point] - origin);
      backs.set(k, cells[vertices[l.o].point] - origin);
    }
    for (size_t k = 0; k < apexes.size(); ++k) {
      // With E the gate, U the arm to the apex and W that to the apex behind:
      //   across = |E x U| / |E x W|,  along = (E.U + across * E.W) / E.E.
      // Shrinking E keeps fourth powers in range, and leaves `along` in fixed point.
      constexpr float kShrink = 1 / kUnfoldOne;
      const Vector e = {gates[k].x * kShrink, gates[k].y * kShrink, gates[k].z * kShrink};
      const Vector front = cross(e, fronts[k]);
      const Vector back = cross(e, backs[k]);
      const float ee = dot(e, e) + kLeastGateSquare;
      const float behind = dot(back, back);
      alone[k] = behind == 0 ? -1 : 0;
      // |E x W|^2 for a W that is the gate, at its full length, turned by a right angle.
      const float fallback = times(times(ee, kUnfoldOne * kUnfoldOne), ee);
      const float height = std::bit_cast<float>(std::bit_cast<int32_t>(behind) |
                                                (std::bit_cast<int32_t>(fallback) & alone[k]));
      const float ratio = atMost(std::sqrt(dot(front, front) / height), kMostAcross);
      const float share = (dot(e, fronts[k]) + times(ratio, dot(e, backs[k]))) / ee;
      along[k] = static_cast<int32_t>(atMost(share, kMostAlong));
      across[k] = static_cast<int32_t>(ratio * kUnfoldOne);
    }
  }

 private:
  /// Limits a number's size and keeps its sign.
  static float atMost(float value, float limit) {
    const auto bits = std::bit_cast<int32_t>(value);
    return std::bit_cast<float>((bits & INT32_MIN) |
                                std::min(bits & INT32_MAX, std::bit_cast<int32_t>(limit)));
  }
};

inline std::array<int64_t, 2> widen(Lane lane) {
  return {static_cast<int32_t>(lane[0]), static_cast<int32_t>(lane[1])};
}

/// Predicts the UV of an apex by applying the mapping of the triangle behind the gate. With none,
/// it assumes a similarity, mirrored like the triangle of the apex before.
template <class Code>
void predictUvs(const Connectivity& c, const Lane* cells, const Lane* values, Code&& code) {
  std::array<uint32_t, kPredictBlock + 1> apexes;
  uint32_t last_apex = 0;
  for (uint32_t first = 1; first <= c.vertex_count; first += kPredictBlock) {
    const uint32_t end = std::min(first + kPredictBlock, c.vertex_count + 1);
    uint32_t count = 0;
    for (uint32_t i = first; i < end; ++i) {
      apexes[count] = i;
      count += static_cast<uint32_t>(c.vertices[i].birth == Birth::kApex) &
               static_cast<uint32_t>(code.predicts(i));
    }
    const Unfoldings unfolded(c.vertices, cells, {apexes.data(), count});
    for (uint32_t i = first, next = 0; i < end; ++i) {
      const Links& l = c.vertices[i];
      code(i, [&] {
        const Lane start = values[l.a];
        if (l.birth != Birth::kApex) {
          return l.birth == Birth::kSeamStart ? values[i - 1] : start + values[l.b] - values[l.o];
        }
        const uint32_t k = next++;
        const auto gate = widen(values[l.b] - start);
        auto other = widen(start - values[l.o]);
        if (unfolded.alone[k] != 0) {
          const Links& m = c.vertices[last_apex];
          const auto base = widen(values[m.b] - values[m.a]);
          const auto arm = widen(values[last_apex] - values[m.a]);
          const int64_t side = base[0] * arm[1] < base[1] * arm[0] ? -1 : 1;
          other = {-gate[1] * side, gate[0] * side};
        }
        const auto offset = [&](int axis) {
          constexpr int64_t kHalf = 1 << (kUnfoldBits - 1);
          const int64_t sum = unfolded.along[k] * gate[axis] + unfolded.across[k] * other[axis];
          return static_cast<uint32_t>((sum + kHalf) >> kUnfoldBits);
        };
        return start + Lane{offset(0), offset(1), 0, 0};
      });
      last_apex = l.birth == Birth::kApex ? i : last_apex;
    }
  }
}

/// Runs the predictor of an attribute other than the position over one of its lanes.
template <class Code>
void predictAttribute(const MbAttribute& attribute, const Connectivity& c, const Lane* cells,
                      const Lane* values, NormalSum* sums, Code&& code) {
  if (attribute.semantic == MB_NORMAL && attribute.encoding == MB_ENCODING_OCTAHEDRAL) {
    predictNormals(c, cells, attribute.step, sums, code);
  } else if (attribute.semantic == MB_UV) {
    predictUvs(c, cells, values, code);
  } else if (attribute.semantic == MB_MORPH_POSITION) {
    predictParallelogram(c.vertices, c.vertex_count, values, code);
  } else {
    predictNeighbor(c.vertices, c.vertex_count, values, code);
  }
}

}  // namespace meshbake::format
