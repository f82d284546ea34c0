#pragma once

// A scene's nodes, joints and instances, as a tree that keeps glTF's rules.

#include <string>
#include <vector>

#include "meshbake/scene.hpp"

namespace meshbake {

struct GlbNode {
  std::string name = {};
  uint32_t parent = MB_NONE;
  Trs trs = {};
  bool hidden = false;
  std::string extras = {};
  std::vector<uint32_t> instances = {};  ///< The primitives of its mesh.
  uint32_t skin = MB_NONE;

  /// Under EXT_mesh_gpu_instancing: a place in the node, and the instance with the custom values.
  struct Copy {
    Trs trs;
    uint32_t instance;
  };
  std::vector<Copy> copies = {};
};

struct GlbTree {
  std::vector<GlbNode> nodes;                 ///< The scene's come first, in their order.
  std::vector<std::vector<uint32_t>> joints;  ///< Per skin, their nodes.
};

/// Throws Error if a skin's joints are no tree.
GlbTree planGlbTree(const Scene& scene);

/// Whether a mesh has both the joints and the weights of a set.
bool hasInfluences(const Mesh& mesh, uint32_t set);
bool hasAttribute(const Mesh& mesh, MbSemantic semantic, uint32_t index = 0);

}  // namespace meshbake
