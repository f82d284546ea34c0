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

}  // namespace meshbake
