#pragma once

#include <functional>
#include <string>

#include "base/geometry.hpp"
#include "verify/checks.hpp"

namespace meshbake {

/// One morph target at its full weight, or one joint turned by a right angle from the bind pose.
struct Pose {
  std::string name;
  /// Takes a mesh, and one of its vertices in UnpackedPack::positions.
  std::function<glm::dvec3(uint32_t, uint32_t)> place;
  WideBox deformed;  ///< Around the triangles that do not move rigidly, at rest.
};

/// Of the meshes of one object. `skin` may be MB_NONE.
std::vector<Pose> findPoses(const Checks& checks, std::span<const uint32_t> meshes, uint32_t skin);

}  // namespace meshbake
