#pragma once

// Where an FBX file puts its nodes. Assimp works in floats, ignores InheritType and RotationActive,
// and recurses without end on a cycle, so this follows the FBX SDK's rules instead.

#include "import/fbx/document.hpp"
#include "import/vectors.hpp"

namespace meshbake::import::fbx {

struct Nodes {
  std::vector<uint32_t> order;  ///< The Model objects, depth first.
  /// By object; they mean something for Models only. World space is in metres, with Y up.
  std::vector<uint32_t> parents;
  Array<glm::dmat4> worlds;
};

Nodes placeNodes(const Document& document);

/// Moves a Model's geometry, but not its children.
glm::dmat4 geometricMatrix(const Object& model);

}  // namespace meshbake::import::fbx
