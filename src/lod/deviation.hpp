#pragma once

#include "lod/collapse.hpp"
#include "lod/refit.hpp"

namespace meshbake::lod {

struct Deviation {
  std::vector<TriangleBounds> triangles;  ///< Of those that are left.
  float largest;
};

/// Bounds how far a simplified group is from the source, in the group's space: the surface both
/// ways, materials and textures where they appear, and all of that under each of the motions. Below
/// `claim`, the error that the group has in any case, it takes less care to be tight.
Deviation measureDeviation(const GroupMesh& before, const Collapsed& after, const Charts& charts,
                           std::span<const Refit> refits, std::span<const Motion> motions,
                           float claim);

}  // namespace meshbake::lod
