#pragma once

#include <bit>
#include <cstdint>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/vec3.hpp>
#include <limits>

#include "meshbake/shader.h"

namespace meshbake {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

inline glm::vec3 toVec(MbFloat3 v) {
  return {v.x, v.y, v.z};
}
inline MbFloat3 toFloat3(glm::vec3 v) {
  return {v.x, v.y, v.z};
}

template <class Vector>
auto largest(const Vector& v) {
  return glm::max(v.x, glm::max(v.y, v.z));
}

template <class Vector>
auto lengthSquared(const Vector& v) {
  return glm::dot(v, v);
}

/// A unit vector, or zero if `v` has no direction.
template <class Vector>
Vector unitOrZero(const Vector& v) {
  const auto square = lengthSquared(v);
  return square >= std::numeric_limits<decltype(square)>::min() ? v * (1 / glm::sqrt(square))
                                                                : Vector(0);
}

/// Some unit vector at right angles to `normal`, which is not zero.
inline glm::dvec3 perpendicular(const glm::dvec3& normal) {
  const bool along_y = std::abs(normal.y) > std::max(std::abs(normal.x), std::abs(normal.z));
  return unitOrZero(glm::cross(along_y ? glm::dvec3(0, 0, -1) : glm::dvec3(0, 1, 0), normal));
}

template <class Number>
struct BoxOf {
  using Vector = glm::vec<3, Number>;
  Vector low = Vector(kInfinity);
  Vector high = Vector(-kInfinity);

  void add(const Vector& p) { add({p, p}); }
  void add(const BoxOf& other) {
    low = glm::min(low, other.low);
    high = glm::max(high, other.high);
  }
  [[nodiscard]] Vector center() const { return low / Number{2} + high / Number{2}; }
  /// From 0 to 7.
  [[nodiscard]] Vector corner(int index) const {
    return glm::mix(low, high, glm::bvec3(index & 1, index & 2, index & 4));
  }
  [[nodiscard]] Number longestSide() const { return largest(high - low); }
  [[nodiscard]] int longestAxis() const {
    const Vector size = high - low;
    return size.x >= size.y && size.x >= size.z ? 0 : 1 + static_cast<int>(size.z > size.y);
  }
};
using Box = BoxOf<float>;
using WideBox = BoxOf<double>;

struct Sphere {
  glm::vec3 center;
  float radius;
};

/// Mixes `value` into `hash`; the high bits are the best.
constexpr uint64_t mixHash(uint64_t hash, uint64_t value) {
  return (std::rotl(hash, 29) ^ value) * 0x9E3779B97F4A7C15;
}

/// A hash that is not linear, so that the sums of different sets of hashes differ.
constexpr uint64_t scatter(uint64_t value) {
  const uint64_t hash = mixHash(1, value);
  return mixHash(hash, hash);
}

/// The same for 0 and -0.
inline uint64_t hashPosition(glm::vec3 p) {
  const auto bits = [](float value) { return uint64_t{std::bit_cast<uint32_t>(value + 0.0F)}; };
  return mixHash(mixHash(mixHash(1, bits(p.x)), bits(p.y)), bits(p.z));
}

}  // namespace meshbake
