#pragma once

// Which faces make which mesh: there is one per object, group and material.

#include "import/obj/parser.hpp"
#include "meshbake/scene.hpp"

namespace meshbake::import::obj {

/// Consecutive faces of a block that belong to one mesh.
struct Run {
  uint32_t block;
  FaceCount before;  ///< In the block.
  FaceCount size;
  FaceCount before_in_mesh;
};

struct MeshPlan {
  std::vector<Run> runs;
  FaceCount size;
};

/// Follows the o, g and usemtl statements, and adds the nodes, instances, materials and empty
/// meshes that they name. Lists in `libraries` what mtllib names.
std::vector<MeshPlan> planMeshes(std::span<const Block> blocks, std::array<double, 3> origin,
                                 Scene& scene, std::vector<std::string>& libraries);

}  // namespace meshbake::import::obj
