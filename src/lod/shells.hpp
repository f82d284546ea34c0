#pragma once

#include <glm/mat4x4.hpp>
#include <span>

#include "lod/hierarchy.hpp"
#include "lod/object.hpp"

namespace meshbake::lod {

/// Finds surfaces that lie close under an opaque one and face the same way, such as a lining or a
/// wall under a poster, and gives the points of both PointHistory::room. `matrices` places each
/// object once, since a shell may be an object of its own.
void findShells(std::span<LevelPatch> patches, std::span<const Object> objects,
                std::span<const glm::dmat4> matrices);

}  // namespace meshbake::lod
