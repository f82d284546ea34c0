#pragma once

// Between the scene's plain arrays and glm.

#include <bit>
#include <glm/geometric.hpp>
#include <glm/mat4x4.hpp>

#include "base/geometry.hpp"
#include "base/matrix.hpp"
#include "meshbake/scene.hpp"

namespace meshbake::import {

inline glm::dvec3 vectorAt(const float* values, size_t index, size_t stride = 3) {
  const float* at = values + index * stride;
  return {at[0], at[1], at[2]};
}

inline void storeVector(const glm::dvec3& vector, float* out) {
  for (int axis = 0; axis < 3; ++axis) out[axis] = static_cast<float>(vector[axis]);
}

/// Stores four floats: the tangent, and the sign that gives the bitangent.
inline void storeSignedTangent(const glm::dvec3& normal, const glm::dvec3& tangent,
                               const glm::dvec3& bitangent, float* out) {
  storeVector(tangent, out);
  out[3] = glm::dot(glm::cross(normal, tangent), bitangent) < 0 ? -1 : 1;
}

}  // namespace meshbake::import
