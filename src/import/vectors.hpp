#pragma once

// Between the scene's plain arrays and glm.

#include <bit>
#include <glm/geometric.hpp>
#include <glm/mat4x4.hpp>

#include "base/geometry.hpp"
#include "meshbake/scene.hpp"

namespace meshbake::import {

/// A unit vector, or zero if `v` has no direction.
template <class Vector>
Vector unitOrZero(const Vector& v) {
  const auto square = lengthSquared(v);
  return square >= std::numeric_limits<decltype(square)>::min() ? v * (1 / glm::sqrt(square))
                                                                : Vector(0);
}

inline glm::dvec3 vectorAt(const float* values, size_t index, size_t stride = 3) {
  const float* at = values + index * stride;
  return {at[0], at[1], at[2]};
}

inline void storeVector(const glm::dvec3& vector, float* out) {
  for (int axis = 0; axis < 3; ++axis) out[axis] = static_cast<float>(vector[axis]);
}

/// Some unit vector at right angles to `normal`, which is not zero.
inline glm::dvec3 perpendicular(const glm::dvec3& normal) {
  const bool along_y = std::abs(normal.y) > std::max(std::abs(normal.x), std::abs(normal.z));
  return unitOrZero(glm::cross(along_y ? glm::dvec3(0, 0, -1) : glm::dvec3(0, 1, 0), normal));
}

inline Matrix toMatrix(const glm::dmat4& matrix) {
  return std::bit_cast<Matrix>(matrix);
}

inline glm::dmat4 toGlm(const Matrix& matrix) {
  return std::bit_cast<glm::dmat4>(matrix);
}

inline glm::dmat4 translation(const glm::dvec3& by) {
  glm::dmat4 matrix(1);
  matrix[3] = glm::dvec4(by, 1);
  return matrix;
}

inline glm::dmat4 scaling(const glm::dvec3& by) {
  glm::dmat4 matrix(1);
  for (int axis = 0; axis < 3; ++axis) matrix[axis][axis] = by[axis];
  return matrix;
}

}  // namespace meshbake::import
