#pragma once

// Prediction of vertex values, shared by the encoder and the decoder. Each function calls
// `code(i, predict)` for i = 1, 2, ..., after which values[i] must hold the true value;
// `predict()` gives the prediction, where `code.predicts(i)` said that it is needed.
// The arithmetic is in integers that wrap, but for lone divisions and square roots of doubles, with
// no sum for a compiler to fuse. So every machine agrees on every input.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "reader/format.hpp"
#include "reader/walker.hpp"

#if defined(__FAST_MATH__) || defined(_M_FP_FAST)
#error "Decoding needs IEEE 754 division and square roots; compile the reader without fast math."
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

/// What a residual is added to. A symbol is 32 * mode + the width of the residual.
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

/// How a component's zigzag code is stored: `count` low bits, under a leading one or not.
struct BitField {
  uint32_t mask, lead, count;
};

/// By a shape's digit * 32 + the width's code.
inline constexpr auto kBitFields = [] {
  std::array<BitField, size_t{6} * 32> fields = {};
  for (uint32_t digit = 0; digit < kShapeZero; ++digit) {
    for (uint32_t code = digit + 1; code <= kFullWidth; ++code) {
      const bool lead = digit < kShapeSmall;
      const uint32_t count = (code == kFullWidth ? 32 : code) - digit - (lead ? 1 : 0);
      fields[digit * 32 + code] = {(1U << count) - 1, lead ? 1U << count : 0, count};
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

using Wide = std::array<int64_t, 3>;

inline Wide widen(Lane lane) {
  return {static_cast<int32_t>(lane[0]), static_cast<int32_t>(lane[1]),
          static_cast<int32_t>(lane[2])};
}

inline uint64_t magnitudeBits(const Wide& v) {
  return static_cast<uint64_t>((v[0] ^ (v[0] >> 63)) | (v[1] ^ (v[1] >> 63)) |
                               (v[2] ^ (v[2] >> 63)));
}

/// The shift that leaves at most `bits` bits of magnitude.
inline int shiftToFit(uint64_t magnitude, int bits) {
  return std::max(static_cast<int>(std::bit_width(magnitude | 1)) - bits, 0);
}

inline Wide operator>>(const Wide& v, int shift) {
  return {v[0] >> shift, v[1] >> shift, v[2] >> shift};
}

inline int64_t dot(const Wide& a, const Wide& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// Rounds toward zero. IEEE 754 fixes the result, and CPUs divide doubles much faster than
/// integers.
inline int64_t quotient(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<double>(a) / static_cast<double>(b));
}

/// The octahedral cell of a direction, with `limit` cells from the centre to a side.
inline Lane octahedralCell(Wide n, int64_t limit) {
  n = n >> shiftToFit(magnitudeBits(n), 24);
  const int64_t length = std::max<int64_t>(std::abs(n[0]) + std::abs(n[1]) + std::abs(n[2]), 1);
  const int64_t scale = quotient(limit << 40, length);
  const int64_t u = (std::abs(n[0]) * scale + (int64_t{1} << 39)) >> 40;
  const int64_t v = (std::abs(n[1]) * scale + (int64_t{1} << 39)) >> 40;
  const int64_t below = n[2] >> 63;
  const auto with_sign = [](int64_t value, int64_t sign) {
    return static_cast<uint32_t>((value ^ (sign >> 63)) - (sign >> 63));
  };
  return Lane{with_sign(u + (below & (limit - u - v)), n[0]),
              with_sign(v + (below & (limit - u - v)), n[1]), 0, 0};
}

using NormalSum = std::array<uint64_t, 3>;

/// Predicts a normal as the area-weighted mean over its vertex's triangles.
template <class Code>
void predictNormals(const Connectivity& c, const Lane* cells, float step, NormalSum* sums,
                    Code&& code) {
  std::fill_n(sums, c.vertex_count + 1, NormalSum{});
  for (const uint16_t* t = c.corners; t != c.corners + size_t{3} * c.triangle_count; t += 3) {
    const Lane origin = cells[c.vertices[t[0]].point];
    const Wide e = widen(cells[c.vertices[t[1]].point] - origin);
    const Wide f = widen(cells[c.vertices[t[2]].point] - origin);
    const auto minor = [&](int i, int j) {
      return static_cast<uint64_t>(e[i] * f[j]) - static_cast<uint64_t>(e[j] * f[i]);
    };
    const NormalSum n = {minor(1, 2), minor(2, 0), minor(0, 1)};
    for (int k = 0; k < 3; ++k) {
      for (int axis = 0; axis < 3; ++axis) sums[t[k]][axis] += n[axis];
    }
  }
  const int64_t limit = std::lround(1.0 / step);
  for (uint32_t i = 1; i <= c.vertex_count; ++i) {
    code(i, [&] { return octahedralCell(std::bit_cast<Wide>(sums[i]), limit); });
  }
}

/// Where an apex lies once its triangle is unfolded into the plane of the one behind the gate: at
/// a + along * (b - a) + across * (a - o), in units of 2^-16. With no triangle behind, a - o stands
/// for the gate turned by a right angle.
struct Unfolding {
  int64_t along, across;
  bool alone;
};

inline Unfolding unfold(const Links* vertices, uint32_t apex, const Lane* cells) {
  constexpr int64_t kOne = 1 << 16;
  const Links& l = vertices[apex];
  const Lane origin = cells[vertices[l.a].point];
  const std::array<Lane, 3> arms = {cells[vertices[l.b].point] - origin, cells[l.point] - origin,
                                    cells[vertices[l.o].point] - origin};
  Wide e = widen(arms[0]);
  Wide u = widen(arms[1]);
  Wide w = widen(arms[2]);
  const Lane bits = zigzag(arms[0]) | zigzag(arms[1]) | zigzag(arms[2]);
  if (const uint32_t all = bits[0] | bits[1] | bits[2]; all >> 14 != 0) {
    const int shift = shiftToFit(all, 14);
    e = e >> shift, u = u >> shift, w = w >> shift;
  }
  const int64_t ee = std::max<int64_t>(dot(e, e), 1);
  const int64_t eu = dot(e, u);
  const int64_t ew = dot(e, w);
  const int64_t behind = dot(w, w) * ee - ew * ew;
  const double ratio = static_cast<double>(dot(u, u) * ee - eu * eu) /
                       static_cast<double>(behind != 0 ? behind : ee * ee);
  const int64_t across = std::min(static_cast<int64_t>(std::sqrt(ratio) * kOne), 256 * kOne);
  return {std::clamp(quotient(eu * kOne + across * ew, ee), -512 * kOne, 512 * kOne), across,
          behind == 0};
}

/// Predicts the UV of an apex by applying the mapping of the triangle behind the gate. With none,
/// it assumes a similarity, mirrored like the triangle of the apex before.
template <class Code>
void predictUvs(const Connectivity& c, const Lane* cells, const Lane* values, Code&& code) {
  // Unfolding needs no UVs, so it is done a block ahead, where its divisions can overlap.
  constexpr uint32_t kBlock = 64;
  std::array<uint32_t, kBlock + 1> apexes;
  std::array<Unfolding, kBlock> unfoldings;
  uint32_t last_apex = 0;
  for (uint32_t first = 1; first <= c.vertex_count; first += kBlock) {
    const uint32_t end = std::min(first + kBlock, c.vertex_count + 1);
    uint32_t count = 0;
    for (uint32_t i = first; i < end; ++i) {
      apexes[count] = i;
      count += c.vertices[i].birth == Birth::kApex && code.predicts(i) ? 1 : 0;
    }
    for (uint32_t k = 0; k < count; ++k)
      unfoldings[apexes[k] - first] = unfold(c.vertices, apexes[k], cells);

    for (uint32_t i = first; i < end; ++i) {
      const Links& l = c.vertices[i];
      code(i, [&] {
        const Lane start = values[l.a];
        if (l.birth != Birth::kApex) {
          return l.birth == Birth::kSeamStart ? values[i - 1] : start + values[l.b] - values[l.o];
        }
        const Unfolding& u = unfoldings[i - first];
        const Wide gate = widen(values[l.b] - start);
        Wide other = widen(start - values[l.o]);
        if (u.alone) {
          const Links& m = c.vertices[last_apex];
          const Wide base = widen(values[m.b] - values[m.a]);
          const Wide arm = widen(values[last_apex] - values[m.a]);
          const int64_t side = base[0] * arm[1] < base[1] * arm[0] ? -1 : 1;
          other = {-gate[1] * side, gate[0] * side, 0};
        }
        const auto offset = [&](int k) {
          return static_cast<uint32_t>((u.along * gate[k] + u.across * other[k] + 0x8000) >> 16);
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
