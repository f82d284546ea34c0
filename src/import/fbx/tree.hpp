#pragma once

// The scene's nodes: what each Model is called, and whether it is shown, moved or drawn at all.

#include "import/fbx/nodes.hpp"

namespace meshbake::import::fbx {

struct Tree {
  /// By object, for Models: its node, and the node that its meshes belong to. That is MB_NONE in a
  /// coarser level of an LOD group.
  std::vector<uint32_t> nodes, mesh_nodes;
  size_t coarser_levels = 0;
};

Tree addTree(Scene& scene, const Document& document, const Nodes& placed);

}  // namespace meshbake::import::fbx
