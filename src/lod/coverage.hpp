#pragma once

#include "lod/group_mesh.hpp"
#include "mesh/meshlet_patch.hpp"

namespace meshbake {

/// Simplifying foliage shrinks leaves and removes some. This enlarges the loose, open parts that
/// are left, within the mesh's box, until they have the area that such parts had before.
/// `after` has the vertices of `before` and fewer triangles. Returns the farthest move.
float keepCoverage(const GroupMesh& before, GroupMesh& after, const MeshPlan& plan);

}  // namespace meshbake
