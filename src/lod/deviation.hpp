#pragma once

#include "lod/group_mesh.hpp"

namespace meshbake {

/// The mean over the triangles of the length of one edge.
float meanEdge(const Patch& patch, std::span<const uint32_t> indices);

/// The farthest that a vertex of the group lies from the triangles that replace it, or `least` if
/// that is more. A loose part that is gone counts for no more than half its size. `edge` is the
/// group's meanEdge().
float farthestVertex(const GroupMesh& group, std::span<const uint32_t> indices, float edge,
                     float least);

}  // namespace meshbake
