#pragma once

// The grid that positions lie on, anchored at their mesh's origin.

#include "base/geometry.hpp"

namespace meshbake {

/// Rounds to the nearest whole number, ties to even; `value` must fit.
inline int32_t roundToInt(double value) {
  return static_cast<int32_t>(std::bit_cast<uint64_t>(value + 0x1.8p52));
}

inline int32_t cellOf(float place, float step) {
  return roundToInt(double{place} / step);
}
inline glm::ivec3 cellOf(glm::vec3 position, float step) {
  return {cellOf(position.x, step), cellOf(position.y, step), cellOf(position.z, step)};
}

inline float snapToGrid(float place, float step) {
  return static_cast<float>(cellOf(place, step)) * step;
}
inline glm::vec3 snapToGrid(glm::vec3 position, float step) {
  return glm::vec3(cellOf(position, step)) * step;
}

}  // namespace meshbake
