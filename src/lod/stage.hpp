#pragma once

#include <vector>

#include "mesh/meshlet_patch.hpp"

namespace meshbake {

/// What a meshlet was made from: the sphere and error of its source group.
struct Origin {
  Sphere sphere;
  float error;
  uint32_t level;
  uint32_t source;  ///< MB_NONE at level 0.
};

/// Meshlets of one mesh that no group has yet taken.
struct Stage {
  MeshletPatch part;
  std::vector<Origin> origins;  ///< Per meshlet.
};

/// Joins many small stages, ordered by mesh, into stages of a chunk's size. The cuts between them
/// lie differently for each `round`, so that no border stays locked. With `signed_zeros`,
/// positions at 0 and -0 stay apart.
std::vector<Stage> restage(const std::vector<Stage>& small, std::span<const MeshPlan> plans,
                           uint32_t round, bool signed_zeros);

}  // namespace meshbake
