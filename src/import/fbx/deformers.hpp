#pragma once

// Skins and blend shapes. Assimp finds joints by name, which need not be unique, and gives blend
// shapes neither their weights nor a fixed order, so they are read from the file's records.

#include "import/fbx/document.hpp"
#include "import/vectors.hpp"

namespace meshbake::import::fbx {

struct Cluster {
  const Object* node;         ///< Null for the mesh's own node, which unweighted vertices follow.
  glm::dmat4 from_mesh_node;  ///< To the joint's space, in the bind pose.
};

/// Adds the geometry's weights, if it has a skin, and returns its joints. `points` holds the
/// control point of each of the mesh's vertices.
std::vector<Cluster> addSkin(Context& context, const Object& geometry, size_t point_count,
                             std::span<const uint32_t> points, Mesh& mesh);

/// Adds a morph target per channel, and returns how many in-between shapes it left out.
size_t addBlendShapes(Context& context, const Object& geometry, size_t point_count,
                      std::span<const uint32_t> points, Mesh& mesh);

}  // namespace meshbake::import::fbx
