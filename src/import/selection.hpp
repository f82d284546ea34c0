#pragma once

#include "import/context.hpp"

namespace meshbake::import {

/// Takes the nodes that the options skip out of the scene, with the meshes, materials and skins
/// that nothing else uses. A joint that a remaining skin needs stays, with the nodes above it.
/// Context::faces must have an entry for each mesh.
void skipNodes(Context& context);

}  // namespace meshbake::import
