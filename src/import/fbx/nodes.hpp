#pragma once

// Where an FBX file puts its nodes, by the FBX SDK's rules.

#include "import/fbx/document.hpp"
#include "import/vectors.hpp"

namespace meshbake::import::fbx {

struct Nodes {
  std::vector<uint32_t> order;  ///< The Model objects, depth first.
  /// By object; they mean something for Models only. World space is in metres, with Y up.
  std::vector<uint32_t> parents;
  Array<glm::dmat4> locals;  ///< To the parent's space, or to world space.
  Array<glm::dmat4> worlds;  ///< The product of those, unless a parent's scale is zero.
};

Nodes placeNodes(const Document& document);

/// Moves a Model's geometry, but not its children.
glm::dmat4 geometricMatrix(const Object& model);

}  // namespace meshbake::import::fbx
