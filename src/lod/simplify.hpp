#pragma once

#include <optional>

#include "lod/group_mesh.hpp"
#include "mesh/meshlet_patch.hpp"

namespace meshbake {

struct Simplified {
  GroupMesh mesh;
  float error;   ///< In mesh units.
  float growth;  ///< How far it may reach beyond the group's vertices.
};

/// Reduces a group to about half its triangles, or gives nothing if it cannot come near that.
std::optional<Simplified> simplifyGroup(const GroupMesh& group, const MeshPlan& plan);

}  // namespace meshbake
