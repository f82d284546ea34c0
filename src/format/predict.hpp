#pragma once

// Prediction of vertex values, shared by the encoder and the decoder. Both take a lane a Block at a
// time, from value 1 on, and a predictor has two parts:
//   terms(links, i)              gives the terms of value i in mode kPredicted;
//   addBases(block, values, to)  writes the block's residuals plus their bases to `to`, in order,
//                                so that it may point at the block's own `values`.
// Values are integers that wrap. Shapes are measured in floats, in loops that a compiler runs in
// vectors, and with no product that it could fuse with a sum. So every machine agrees on every
// input.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "compiler/hints.hpp"
#include "format/cpu.hpp"
#include "format/lane.hpp"

#if defined(__FAST_MATH__) || defined(_M_FP_FAST)
#error "Decoding needs IEEE 754 arithmetic; compile the reader without fast math."
#endif

namespace meshbake::format {

/// Up to kLaneBlock values of a lane.
struct Block {
  size_t first, count;
  bool has_steps;  ///< Whether any has kEarlierStep or kNewEarlierStep.
  PerBlock<uint32_t> modes, births;
  PerBlock<uint32_t> x, y, z;  ///< The terms, for termOf().
  BlockWords residuals;

  void setTerms(size_t k, Terms terms) {
    x[k] = terms.x * sizeof(Lane);
    y[k] = terms.y * sizeof(Lane);
    z[k] = terms.z * sizeof(Lane);
  }

  /// From `modes`, sets the births, and the terms of the values in modes below kEarlierValue.
  MESHBAKE_ALWAYS_INLINE void setNearTerms(const Links* links, const auto& predictor) {
    const auto begin = static_cast<uint32_t>(first);
    links += first;
    for (size_t k = 0, n = count; k < n; ++k) {
      const WideLinks own(links[k]);
      births[k] = own.birth;
      setTerms(k, nearTerms(modes[k], own, predictor.terms(own, begin + static_cast<uint32_t>(k))));
    }
    has_steps = false;
  }
};

/// Terms are kept as offsets in bytes, which saves a shift for each.
inline const Lane* termOf(const Lane* lane, size_t offset) {
  return reinterpret_cast<const Lane*>(reinterpret_cast<const uint8_t*>(lane) + offset);
}

/// Writes `word(axis)` for each component, and zeros after them. Each value waits for the one
/// before, and CPUs pass a word from a store to a load sooner than a vector.
template <size_t kComponents>
void writeWords(Lane& to, const auto& word) {
  auto* bytes = reinterpret_cast<uint8_t*>(&to);
  for (size_t axis = 0; axis < kComponents; ++axis) {
    const uint32_t value = word(axis);
    std::memcpy(bytes + axis * sizeof value, &value, sizeof value);
  }
  std::memset(bytes + kComponents * sizeof(uint32_t), 0, (4 - kComponents) * sizeof(uint32_t));
}

/// addBases() for bases that are plain sums. Without `sums`, no value has terms y and z.
template <size_t kComponents>
MESHBAKE_ALWAYS_INLINE inline void addTerms(const Block& block, bool sums, const Lane* values,
                                            Lane* to) {
  const size_t count = block.count;
  if (sums) {
    for (size_t k = 0; k < count; ++k) {
      const Lane* x = termOf(values, block.x[k]);
      const Lane* y = termOf(values, block.y[k]);
      const Lane* z = termOf(values, block.z[k]);
      writeWords<kComponents>(to[k], [&](size_t axis) {
        return block.residuals[axis][k] - wordOf(z, axis) + wordOf(y, axis) + wordOf(x, axis);
      });
    }
  } else {
    for (size_t k = 0; k < count; ++k) {
      const Lane* x = termOf(values, block.x[k]);
      writeWords<kComponents>(
          to[k], [&](size_t axis) { return block.residuals[axis][k] + wordOf(x, axis); });
    }
  }
}

/// Predicts from links alone: the value at a, or the corner that completes the triangle behind the
/// gate to a parallelogram (Touma and Gotsman 1998).
struct LinkPredictor {
  uint32_t components;
  bool parallelogram;

  [[nodiscard]] Terms terms(const WideLinks& own, uint32_t /*i*/) const {
    return {own.a, own.b & maskOf(parallelogram), own.o & maskOf(parallelogram)};
  }

  MESHBAKE_ALWAYS_INLINE void addBases(const Block& block, const Lane* values, Lane* to) const {
    if (components == 3) {
      addTerms<3>(block, parallelogram || block.has_steps, values, to);
    } else {
      addTerms<2>(block, parallelogram || block.has_steps, values, to);
    }
  }
};

inline constexpr LinkPredictor kPositionPredictor = {3, true};

/// The cells of the vertices, from those of the points. They are put in `room`, unless they are
/// the same.
inline const Lane* vertexCells(const Connectivity& c, const Lane* cells, Lane* room) {
  if (c.points == c.vertices) return cells;
  const Links* const vertices = c.vertices;
  for (size_t v = 0, count = c.vertex_count; v <= count; ++v) room[v] = cells[vertices[v].point];
  return room;
}

/// Drops the last bit, which keeps the product apart from a sum that follows.
inline float times(float a, float b) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(a * b) & ~1U);
}

inline float signedFloat(uint32_t word) {
  return static_cast<float>(static_cast<int32_t>(word));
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

// ---- Normals ------------------------------------------------------------------------------------

/// Adds each triangle's normal, weighted by its area, to its vertices' sums: floats, in the order
/// z, x, y, which a cross product gives with the fewest shuffles.
MESHBAKE_ALWAYS_INLINE inline void sumNormals(const Connectivity& c, const Lane* cells,
                                              Lane* sums) {
  using Floats = std::array<float, 4>;  // Here one triangle fills a vector.
  std::fill_n(sums, c.vertex_count + 1, Lane{});
  const uint16_t* corners = c.corners;
  for (const uint16_t* end = corners + size_t{3} * c.triangle_count; corners != end; corners += 3) {
    const std::array<size_t, 3> v = {corners[0], corners[1], corners[2]};
    const auto arm = [&](size_t to) {
      Floats floats;
      for (size_t k = 0; k < 4; ++k)
        floats[k] = signedFloat(wordOf(cells + to, k) - wordOf(cells + v[0], k));
      return floats;
    };
    const Floats e = arm(v[1]), f = arm(v[2]);
    constexpr std::array<size_t, 4> kNext = {1, 2, 0, 3};
    Floats normal;
    for (size_t k = 0; k < 4; ++k) normal[k] = times(e[k], f[kNext[k]]) - times(e[kNext[k]], f[k]);
    for (const size_t vertex : v) {
      auto sum = std::bit_cast<Floats>(sums[vertex]);
      for (size_t k = 0; k < 4; ++k) sum[k] += normal[k];
      sums[vertex] = std::bit_cast<Lane>(sum);
    }
  }
}

/// The octahedral cell of a direction, with `limit` cells from the centre to a side.
inline std::array<int32_t, 2> octahedralCell(std::array<float, 3> n, int32_t limit) {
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
  return {((u + fold) ^ sign(0)) - sign(0), ((v + fold) ^ sign(1)) - sign(1)};
}

/// Predicts a normal as the area-weighted mean over its vertex's triangles.
struct NormalPredictor {
  const Lane* sums;  ///< From sumNormals(). They may lie where addBases() writes.
  int32_t limit;

  static Terms terms(const WideLinks& /*own*/, uint32_t /*i*/) { return {}; }

  MESHBAKE_ALWAYS_INLINE void addBases(Block& block, const Lane* values, Lane* to) const {
    const Lane* const own = sums + block.first;
    for (size_t k = 0, count = block.count; k < count; ++k) {
      const auto sum = [&](size_t axis) { return std::bit_cast<float>(wordOf(own + k, axis)); };
      const auto mean = octahedralCell({sum(1), sum(2), sum(0)}, limit);
      for (size_t axis = 0; axis < 2; ++axis)
        block.residuals[axis][k] += mean[axis] & maskOf(block.modes[k] == kPredicted);
    }
    addTerms<2>(block, block.has_steps, values, to);
  }
};

// ---- UVs ----------------------------------------------------------------------------------------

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

/// All ones for a predicted apex.
inline uint32_t unfoldMask(const Block& block, size_t k) {
  return maskOf(block.modes[k] == kPredicted) &
         maskOf(block.births[k] == static_cast<uint32_t>(Birth::kApex));
}

/// Where apexes lie once their triangles are unfolded into the planes of those behind their gates:
/// at a + along * (b - a) + across * (a - o), in units of 1 / kUnfoldOne. With no triangle behind,
/// an apex is alone, `across` is inverted, and a - o stands for the gate turned by a right angle.
/// A value that is no predicted apex has both at one, which gives the plain sum of its terms.
struct Unfoldings {
  PerBlock<int32_t> along, across;

  MESHBAKE_ALWAYS_INLINE Unfoldings(const Block& block, const Lane* cells) {
    const size_t count = block.count;
    PerBlock<Lane> gates, fronts, backs;
    for (size_t k = 0; k < count; ++k) {
      const Lane origin = *termOf(cells, block.x[k]);
      gates[k] = *termOf(cells, block.y[k]) - origin;
      fronts[k] = cells[block.first + k] - origin;
      backs[k] = *termOf(cells, block.z[k]) - origin;
    }
    // With E the gate, U the arm to the apex and W that to the apex behind:
    //   across = |E x U| / |E x W|,  along = (E.U + across * E.W) / E.E.
    // Each division or root ends a loop, so that a CPU can overlap its wait with the next ones.
    PerBlock<float> ratios, ee, eu, ew;
    PerBlock<uint32_t> alone;
    for (size_t k = 0; k < count; ++k) {
      // Shrinking E keeps fourth powers in range, and leaves `along` in fixed point.
      const Vector e = vectorOf(gates[k], 1 / kUnfoldOne);
      const Vector u = vectorOf(fronts[k], 1), w = vectorOf(backs[k], 1);
      const Vector front = cross(e, u), back = cross(e, w);
      const float behind = dot(back, back);
      ee[k] = dot(e, e) + kLeastGateSquare;
      eu[k] = dot(e, u);
      ew[k] = dot(e, w);
      alone[k] = maskOf(behind == 0);
      // |E x W|^2 for a W that is the gate, at its full length, turned by a right angle.
      const float fallback = times(times(ee[k], kUnfoldOne * kUnfoldOne), ee[k]);
      ratios[k] =
          dot(front, front) / std::bit_cast<float>(std::bit_cast<uint32_t>(behind) |
                                                   (std::bit_cast<uint32_t>(fallback) & alone[k]));
    }
    for (size_t k = 0; k < count; ++k) ratios[k] = atMost(std::sqrt(ratios[k]), kMostAcross);
    for (size_t k = 0; k < count; ++k) {
      const uint32_t unfolds = unfoldMask(block, k);
      const auto or_one = [&](uint32_t factor) {
        return static_cast<int32_t>((factor & unfolds) | (1U << kUnfoldBits & ~unfolds));
      };
      const float share = (eu[k] + times(ratios[k], ew[k])) / ee[k];
      along[k] = or_one(static_cast<int32_t>(atMost(share, kMostAlong)));
      across[k] = or_one(static_cast<int32_t>(ratios[k] * kUnfoldOne) ^ alone[k]);
    }
  }

 private:
  static Vector vectorOf(const Lane& arm, float scale) {
    const auto part = [&](size_t axis) { return signedFloat(wordOf(&arm, axis)) * scale; };
    return {part(0), part(1), part(2)};
  }

  /// Limits a number's size and keeps its sign.
  static float atMost(float value, float limit) {
    const auto bits = std::bit_cast<int32_t>(value);
    return std::bit_cast<float>((bits & INT32_MIN) |
                                std::min(bits & INT32_MAX, std::bit_cast<int32_t>(limit)));
  }
};

/// Predicts the UV of an apex by applying the mapping of the triangle behind the gate. With none,
/// it assumes a similarity, mirrored like the triangle of the apex before.
struct UvPredictor {
  const Links* vertices;
  const Lane* cells;

  static Terms terms(const WideLinks& own, uint32_t i) {
    const uint32_t start = maskOf(own.birth == static_cast<uint32_t>(Birth::kSeamStart));
    return {(own.a & ~start) | ((i - 1) & start), own.b & ~start, own.o & ~start};
  }

  MESHBAKE_ALWAYS_INLINE void addBases(const Block& block, const Lane* values, Lane* to) const {
    uint32_t any = 0;
    for (size_t k = 0, count = block.count; k < count; ++k) any |= unfoldMask(block, k);
    if (any == 0) return addTerms<2>(block, true, values, to);
    const Unfoldings unfolded(block, cells);
    for (size_t k = 0, count = block.count; k < count; ++k) {
      const Lane* start = termOf(values, block.x[k]);
      const std::array<uint32_t, 2> origin = {wordOf(start, 0), wordOf(start, 1)};
      const Step gate = stepOf(start, termOf(values, block.y[k]));
      Step other = stepOf(termOf(values, block.z[k]), start);
      const int64_t along = unfolded.along[k];
      int64_t across = unfolded.across[k];
      if (across < 0) [[unlikely]] {
        across = ~across * sideBefore(block.first + k, values);
        other = {-gate[1], gate[0]};
      }
      writeWords<2>(to[k], [&](size_t axis) {
        constexpr int64_t kHalf = 1 << (kUnfoldBits - 1);
        const int64_t sum = along * gate[axis] + kHalf + across * other[axis];
        return block.residuals[axis][k] + origin[axis] + static_cast<uint32_t>(sum >> kUnfoldBits);
      });
    }
  }

 private:
  using Step = std::array<int64_t, 2>;

  static Step stepOf(const Lane* from, const Lane* to) {
    const auto step = [&](size_t axis) {
      return static_cast<int32_t>(wordOf(to, axis) - wordOf(from, axis));
    };
    return {step(0), step(1)};
  }

  /// -1 if the triangle of the last apex before i is mirrored, else 1. Since i is an apex too, no
  /// two searches overlap.
  [[nodiscard]] int64_t sideBefore(size_t i, const Lane* values) const {
    size_t apex = i - 1;
    // At most two ends of a gate usually lie between. Vertex 0 counts as an apex.
    for (int end = 0; end < 2; ++end) apex -= vertices[apex].birth != Birth::kApex ? 1 : 0;
    while (vertices[apex].birth != Birth::kApex) --apex;
    const Lane* start = values + vertices[apex].a;
    const Step base = stepOf(start, values + vertices[apex].b);
    const Step arm = stepOf(start, values + apex);
    return base[0] * arm[1] < base[1] * arm[0] ? -1 : 1;
  }
};

/// Calls `use` with the predictor of an attribute other than the position. `cells` are from
/// vertexCells(), and `to` is the lane that addBases() will write, which serves as room till then.
template <class Use>
auto withPredictor(const MbAttribute& attribute, const Connectivity& c, const Lane* cells, Lane* to,
                   const Use& use) {
  if (attribute.semantic == MB_NORMAL && attribute.encoding == MB_ENCODING_OCTAHEDRAL) {
    runFastest([&] { sumNormals(c, cells, to); });
    to[0] = Lane{};
    return use(NormalPredictor{to, static_cast<int32_t>(std::lround(1.0 / attribute.step))});
  }
  if (attribute.semantic == MB_UV) return use(UvPredictor{c.vertices, cells});
  return use(LinkPredictor{laneComponents(attribute), attribute.semantic == MB_MORPH_POSITION});
}

}  // namespace meshbake::format
