#pragma once

#include "base/geometry.hpp"
#include "base/matrix.hpp"

namespace meshbake {

/// Unlike glm::abs(), it has no branch.
inline glm::dvec3 magnitudes(const glm::dvec3& v) {
  return {std::abs(v.x), std::abs(v.y), std::abs(v.z)};
}

/// Half the sides of the box around a transformed box, from half of its own.
inline glm::dvec3 boxExtent(const glm::dmat3& m, const glm::dvec3& half) {
  return magnitudes(m[0]) * half.x + magnitudes(m[1]) * half.y + magnitudes(m[2]) * half.z;
}

/// The box, in world space, around a box in mesh space.
inline WideBox placedBox(const Box& box, std::span<const double, 16> matrix) {
  const glm::dmat4 m = toGlm(matrix);
  const WideBox wide = {box.low, box.high};
  const glm::dvec3 centre = m * glm::dvec4(wide.center(), 1);
  const glm::dvec3 half = boxExtent(m, (wide.high - wide.low) / 2.0);
  return {centre - half, centre + half};
}

}  // namespace meshbake
