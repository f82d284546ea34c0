#pragma once

// Three floats in a vector register, for the loops that run once per triangle.

#include <bit>

#include "base/geometry.hpp"
#include "compiler/vector4.hpp"

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#define MESHBAKE_SSE
#endif

namespace meshbake {

/// The fourth component is 0.
inline Float4 load3(const float* values) {
#ifdef MESHBAKE_SSE
  // Two loads, where compilers make three.
  return std::bit_cast<Float4>(
      _mm_movelh_ps(_mm_castsi128_ps(_mm_loadu_si64(values)), _mm_load_ss(values + 2)));
#else
  return Float4{values[0], values[1], values[2], 0};
#endif
}
inline Float4 toFloat4(const glm::vec3& v) {
  return load3(&v.x);
}
inline glm::vec3 toVec(Float4 v) {
  return {v[0], v[1], v[2]};
}

// Where either is not a number, min() and max() give `b`. laneBits() has each component's top bit.
#ifdef MESHBAKE_SSE
// GCC makes four instructions of a conditional where SSE has one.
inline Float4 min(Float4 a, Float4 b) {
  return std::bit_cast<Float4>(_mm_min_ps(std::bit_cast<__m128>(a), std::bit_cast<__m128>(b)));
}
inline Float4 max(Float4 a, Float4 b) {
  return std::bit_cast<Float4>(_mm_max_ps(std::bit_cast<__m128>(a), std::bit_cast<__m128>(b)));
}
inline unsigned laneBits(Int4 lanes) {
  return static_cast<unsigned>(_mm_movemask_ps(std::bit_cast<__m128>(lanes)));
}
#else
inline Float4 choose(Int4 mask, Float4 a, Float4 b) {
  return std::bit_cast<Float4>((std::bit_cast<Int4>(a) & mask) | (std::bit_cast<Int4>(b) & ~mask));
}
inline Float4 min(Float4 a, Float4 b) {
  return choose(a < b, a, b);
}
inline Float4 max(Float4 a, Float4 b) {
  return choose(a > b, a, b);
}
inline unsigned laneBits(Int4 lanes) {
  const Int4 bits = (lanes >> 31) & Int4{1, 2, 4, 8};
  return static_cast<unsigned>(bits[0] | bits[1] | bits[2] | bits[3]);
}
#endif

/// x, y, z become y, z, x.
inline Float4 rotate(Float4 v) {
  return shuffle<1, 2, 0, 3>(v, v);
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
