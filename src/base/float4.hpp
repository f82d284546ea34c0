#pragma once

// Three floats in a vector register, for the loops that run once per triangle. The compiler maps
// these types to SSE2 or NEON, so they need no dispatch.

#include <cstring>

#include "base/geometry.hpp"

namespace meshbake {

using Float4 = float __attribute__((vector_size(16)));
using Int4 = int32_t __attribute__((vector_size(16)));

/// The fourth component is 0.
inline Float4 load3(const float* values) {
  using Pair = double __attribute__((vector_size(16)));
  double low = 0;
  std::memcpy(&low, values, sizeof low);
  return __builtin_shufflevector(std::bit_cast<Float4>(Pair{low, 0}), Float4{values[2], 0, 0, 0}, 0,
                                 1, 4, 5);
}
inline Float4 toFloat4(const glm::vec3& v) {
  return load3(&v.x);
}
inline glm::vec3 toVec(Float4 v) {
  return {v[0], v[1], v[2]};
}

// GCC makes four instructions of a conditional where SSE has one.
#ifdef __SSE__
inline Float4 min(Float4 a, Float4 b) {
  return __builtin_ia32_minps(a, b);
}
inline Float4 max(Float4 a, Float4 b) {
  return __builtin_ia32_maxps(a, b);
}
#else
inline Float4 min(Float4 a, Float4 b) {
  return a < b ? a : b;
}
inline Float4 max(Float4 a, Float4 b) {
  return a > b ? a : b;
}
#endif

/// x, y, z become y, z, x.
inline Float4 rotate(Float4 v) {
  return __builtin_shufflevector(v, v, 1, 2, 0, 3);
}
inline float dot(Float4 a, Float4 b) {
  const Float4 p = a * b;
  return p[0] + p[1] + p[2];
}
inline float lengthSquared(Float4 v) {
  return dot(v, v);
}
inline float largest(Float4 v) {
  return max(max(v, rotate(v)), rotate(rotate(v)))[0];
}
inline Float4 cross(Float4 a, Float4 b) {
  return rotate(a * rotate(b) - rotate(a) * b);
}

/// A unit vector, or zero if `v` has no direction.
inline Float4 unitOrZero(Float4 v) {
  const float square = lengthSquared(v);
  return square >= std::numeric_limits<float>::min() ? v * (1 / std::sqrt(square)) : Float4{};
}

struct Box4 {
  Float4 low = {kInfinity, kInfinity, kInfinity, 0};
  Float4 high = {-kInfinity, -kInfinity, -kInfinity, 0};

  void add(Float4 p) { add({p, p}); }
  void add(const Box4& other) {
    low = min(low, other.low);
    high = max(high, other.high);
  }
  [[nodiscard]] Float4 center() const { return low * 0.5F + high * 0.5F; }
  [[nodiscard]] float longestSide() const { return largest(high - low); }
  [[nodiscard]] Box toBox() const { return {toVec(low), toVec(high)}; }
};

}  // namespace meshbake
