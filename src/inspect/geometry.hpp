#pragma once

// Double-precision views of a pack's floats.

#include <algorithm>
#include <glm/geometric.hpp>
#include <glm/mat4x4.hpp>
#include <glm/matrix.hpp>
#include <glm/vec3.hpp>

#include "meshbake/shader.h"

namespace meshbake {

inline glm::dvec3 toDouble(MbFloat3 v) {
  return {v.x, v.y, v.z};
}

inline MbFloat3 toFloat(const glm::dvec3& v) {
  return mbFloat3(static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z));
}

/// From 16 numbers, column-major.
inline glm::dmat4 toMatrix(const double* m) {
  return {m[0], m[1], m[2],  m[3],  m[4],  m[5],  m[6],  m[7],
          m[8], m[9], m[10], m[11], m[12], m[13], m[14], m[15]};
}

/// How much a matrix without shear stretches a length at most.
inline double largestScale(const glm::dmat4& m) {
  return std::max({glm::length(m[0]), glm::length(m[1]), glm::length(m[2])});
}

}  // namespace meshbake
