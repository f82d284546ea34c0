#pragma once

// Skins and blend shapes.

#include "import/fbx/document.hpp"
#include "import/vectors.hpp"

namespace meshbake::import::fbx {

struct Cluster {
  const Object* node;         ///< Null for the mesh's own node, which unweighted vertices follow.
  glm::dmat4 from_mesh_node;  ///< To the joint's space, in the bind pose.
};

struct Binding {
  std::vector<Cluster> clusters;  ///< Empty if there is no skin.
  bool dual_quaternion = false;
  bool mixes_methods = false;  ///< Vertices lie between linear and dual-quaternion skinning.
  size_t crowded_points = 0;   ///< Those that lost their lightest weights.
};

/// About what the skin and the blend shapes take for each vertex, while they are read.
uint64_t deformerBytes(const Object& geometry);

/// Adds the geometry's weights, if it has a skin. `points` holds the
/// control point of each of the mesh's vertices.
Binding addSkin(Context& context, const Object& geometry, size_t point_count,
                std::span<const uint32_t> points, Mesh& mesh);

/// Adds a morph target per channel, and returns how many in-between shapes it left out.
size_t addBlendShapes(Context& context, const Object& geometry, size_t point_count,
                      std::span<const uint32_t> points, Mesh& mesh);

}  // namespace meshbake::import::fbx
