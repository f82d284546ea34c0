#pragma once

// Prediction of vertex values, shared by the encoder and the decoder. Each function calls
// `code(i, links, prediction)` for i = 1, 2, ..., after which values[i] must hold the true value.
// The arithmetic is in integers that wrap, so that every machine agrees on every input.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "reader/format.hpp"
#include "reader/walker.hpp"

namespace meshbake::format {

/// Up to three components of a vertex, coded together; an attribute of four is two lanes of two.
/// The last word is padding that lets a compiler use vector registers.
struct alignas(16) Lane {
  uint32_t x, y, z, unused;

  friend Lane operator+(Lane a, Lane b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.unused + b.unused};
  }
  friend Lane operator-(Lane a, Lane b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z, a.unused - b.unused};
  }
};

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
  kEarlierMiss,      ///< The prediction, plus what the prediction missed by a distance back.
  kNewEarlierValue,  ///< These two set the distance first.
  kNewEarlierMiss,
};
inline constexpr uint32_t kFullWidth = 31;  ///< Stands for 32 bits.

/// A shape holds a digit per component, in base 6: 0 to 3 if it is that many bits narrower than
/// the widest, kShapeSmall if narrower still, kShapeZero if it is zero.
inline constexpr uint32_t kShapeSmall = 4;
inline constexpr uint32_t kShapeZero = 5;

/// `misses` holds value minus prediction for the items before i, and distance is at most i.
inline Lane baseOf(uint32_t mode, uint32_t i, const Links& links, Lane prediction,
                   const Lane* values, const Lane* misses, uint32_t distance) {
  if (mode == kPredicted) return prediction;
  if (mode == kEarlierMiss || mode == kNewEarlierMiss) return prediction + misses[i - distance];
  const std::array<uint32_t, 5> from = {0, links.a, links.b, links.sibling, i - distance};
  return values[from[std::min<uint32_t>(mode, kEarlierValue)]];
}

/// The cell of a position that stands in for vertex 0.
inline Lane originLane(const MbMesh& mesh) {
  const auto word = [](float cell) { return static_cast<uint32_t>(static_cast<int32_t>(cell)); };
  return {word(mesh.grid_origin.x), word(mesh.grid_origin.y), word(mesh.grid_origin.z), 0};
}

/// Completes the triangle behind the gate to a parallelogram (Touma and Gotsman 1998).
template <class Code>
void predictParallelogram(const Links* links, uint32_t count, const Lane* values, Code&& code) {
  for (uint32_t i = 1; i <= count; ++i) {
    const Links& l = links[i];
    code(i, l, values[l.a] + values[l.b] - values[l.o]);
  }
}

template <class Code>
void predictNeighbor(const Links* links, uint32_t count, const Lane* values, Code&& code) {
  for (uint32_t i = 1; i <= count; ++i) code(i, links[i], values[links[i].a]);
}

using Wide = std::array<int64_t, 3>;

inline Wide widen(Lane lane) {
  return {static_cast<int32_t>(lane.x), static_cast<int32_t>(lane.y), static_cast<int32_t>(lane.z)};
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

/// The octahedral cell of a direction, with `limit` cells from the centre to a side.
inline Lane octahedralCell(Wide n, int64_t limit) {
  n = n >> shiftToFit(magnitudeBits(n), 24);
  const int64_t length = std::max<int64_t>(std::abs(n[0]) + std::abs(n[1]) + std::abs(n[2]), 1);
  const int64_t scale = (limit << 40) / length;
  const int64_t u = (std::abs(n[0]) * scale + (int64_t{1} << 39)) >> 40;
  const int64_t v = (std::abs(n[1]) * scale + (int64_t{1} << 39)) >> 40;
  const int64_t below = n[2] >> 63;
  const auto with_sign = [](int64_t value, int64_t sign) {
    return static_cast<uint32_t>((value ^ (sign >> 63)) - (sign >> 63));
  };
  return {with_sign(u + (below & (limit - u - v)), n[0]),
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
    code(i, c.vertices[i], octahedralCell(std::bit_cast<Wide>(sums[i]), limit));
  }
}

/// Predicts a UV by unfolding its triangle into the plane of the one behind the gate and applying
/// that one's mapping; with none behind, by a similarity, mirrored like the apex before it.
template <class Code>
void predictUvs(const Connectivity& c, const Lane* cells, const Lane* values, Code&& code) {
  constexpr int64_t kOne = 1 << 16;
  const auto root = [](int64_t square) {
    return static_cast<int64_t>(std::sqrt(static_cast<double>(square)));
  };
  int64_t side = 1;
  for (uint32_t i = 1; i <= c.vertex_count; ++i) {
    const Links& l = c.vertices[i];
    const Lane start = values[l.a];
    if (l.birth != Birth::kApex) {
      code(i, l, l.birth == Birth::kSeamStart ? values[i - 1] : start + values[l.b] - values[l.o]);
      continue;
    }
    const Lane origin = cells[c.vertices[l.a].point];
    Wide e = widen(cells[c.vertices[l.b].point] - origin);
    Wide u = widen(cells[l.point] - origin);
    Wide w = widen(cells[c.vertices[l.o].point] - origin);
    const int shift = shiftToFit(magnitudeBits(e) | magnitudeBits(u) | magnitudeBits(w), 13);
    e = e >> shift, u = u >> shift, w = w >> shift;
    const int64_t ee = std::max<int64_t>(dot(e, e), 1);
    const int64_t eu = dot(e, u);
    const int64_t ew = dot(e, w);
    const int64_t area = root(dot(u, u) * ee - eu * eu);
    const int64_t area_behind = root(dot(w, w) * ee - ew * ew);

    const Wide gate = widen(values[l.b] - start);
    const bool unfold = area_behind > 0;
    const Wide other = unfold ? widen(start - values[l.o]) : Wide{-gate[1] * side, gate[0] * side};
    const int64_t across = std::min(area * kOne / (unfold ? area_behind : ee), 256 * kOne);
    const int64_t along = std::clamp((eu * kOne + across * ew) / ee, -512 * kOne, 512 * kOne);
    const auto offset = [&](int axis) {
      return static_cast<uint32_t>((along * gate[axis] + across * other[axis] + kOne / 2) >> 16);
    };
    code(i, l, start + Lane{offset(0), offset(1), 0, 0});

    const Wide apex = widen(values[i] - start);
    side = gate[0] * apex[1] < gate[1] * apex[0] ? -1 : 1;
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
