#pragma once

// The grid that positions lie on, anchored at their mesh's origin.

#include "base/geometry.hpp"

namespace meshbake {

/// Rounds to the nearest whole number, ties to even; `value` must fit.
inline int32_t roundToInt(double value) {
  return static_cast<int32_t>(std::bit_cast<uint64_t>(value + 0x1.8p52));
}

inline glm::ivec3 cellOf(glm::vec3 position, float step) {
  const glm::dvec3 place = glm::dvec3(position) / double{step};
  return {roundToInt(place.x), roundToInt(place.y), roundToInt(place.z)};
}

inline glm::vec3 snapToGrid(glm::vec3 position, float step) {
  return glm::vec3(cellOf(position, step)) * step;
}

}  // namespace meshbake
