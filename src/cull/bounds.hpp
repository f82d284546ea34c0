#pragma once

#include <span>

#include "base/geometry.hpp"
#include "mesh/meshlet_patch.hpp"
#include "meshbake/reader.h"

namespace meshbake {

/// A record per meshlet. What mbUnpackBounds() makes of it is conservative for `positions`, which
/// must lie in the mesh's box; a mesh with any flag gets no cones. `reaches`, if not empty, says
/// per vertex how far it can move.
Array<MbCullRecord> computeBounds(const Meshlets& meshlets, std::span<const glm::vec3> positions,
                                  std::span<const float> reaches, const MbMesh& mesh);

/// Sets `cull`, with spheres that cover the morph targets.
void addBounds(MeshletPatch& part, const MeshPlan& plan);

/// The upper 16 bits of the least float that has no other bits and is not below `value`.
uint32_t upperHalfAbove(double value);

}  // namespace meshbake
