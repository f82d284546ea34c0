#pragma once

#include "base/float4.hpp"
#include "meshbake/array.hpp"

namespace meshbake::lod {

// Corner 4t + k is corner k of triangle t, and stands also for the edge from there to the next.
constexpr uint32_t nextCorner(uint32_t corner) {
  return (corner & ~3U) | (9 >> (corner & 3) * 2 & 3);
}
constexpr uint32_t previousCorner(uint32_t corner) {
  return (corner & ~3U) | (18 >> (corner & 3) * 2 & 3);
}

/// The triangles of a group. Simplification keeps their numbers, and those of the points.
struct Shape {
  Array<Float4> points;     ///< Within about 1 of the origin, with a fourth component of 1.
  Array<uint32_t> corners;  ///< The point of each.
  Array<uint32_t> twins;    ///< Per corner, the same edge the other way round, or MB_NONE.
  Array<uint8_t> alive;     ///< Per triangle.

  [[nodiscard]] uint32_t triangleCount() const { return static_cast<uint32_t>(alive.size()); }
  [[nodiscard]] Float4 at(uint32_t corner) const { return points[corners[corner]]; }
  /// As long as twice the triangle's area.
  [[nodiscard]] Float4 normal(uint32_t t) const {
    return cross(at(4 * t + 1) - at(4 * t), at(4 * t + 2) - at(4 * t));
  }
};

inline float length(Float4 v) {
  return std::sqrt(lengthSquared(v));
}

inline bool allEqual(Float4 a, Float4 b) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(a != b);
  return (halves[0] | halves[1]) == 0;
}

/// Over all four components.
inline float dot4(Float4 a, Float4 b) {
  const Float4 p = a * b;
  const Float4 halves = p + shuffle<2, 3, 0, 1>(p, p);
  return halves[0] + halves[1];
}

/// The linear function whose gradient is `gradient` and whose value at `point` is `value`, as the
/// vector whose dot4() with a point gives the value there.
inline Float4 linearFunction(Float4 gradient, Float4 point, float value) {
  gradient[3] = value - dot(gradient, point);
  return gradient;
}

/// The gradients of the weights of a triangle's second and third corners; zero if it has no area.
struct Gradients {
  Float4 second, third;

  Gradients(const Shape& shape, uint32_t t) {
    const Float4 ab = shape.at(4 * t + 1) - shape.at(4 * t);
    const Float4 ac = shape.at(4 * t + 2) - shape.at(4 * t);
    const Float4 normal = cross(ab, ac);
    const float square = lengthSquared(normal);
    // Thinner than this, floats cannot tell which way the triangle faces.
    constexpr float kLeastSineSquared = 1e-10F;
    const bool flat = square <= kLeastSineSquared * lengthSquared(ab) * lengthSquared(ac) + 1e-30F;
    const float scale = flat ? 0 : 1 / square;
    second = cross(ac, normal) * scale;
    third = cross(normal, ab) * scale;
  }

  /// Of the function that rises by these from the first corner to the other two.
  [[nodiscard]] Float4 of(float to_second, float to_third) const {
    return second * to_second + third * to_third;
  }
};

}  // namespace meshbake::lod
