#pragma once

// Copies of what a caller lends. Each throws Error if it cannot read that; bake() judges the
// values.

#include "meshbake/baker.h"
#include "meshbake/scene.hpp"

namespace meshbake::capi {

/// Throws Error of kind kUsage if the pointer is null.
void requireGiven(const void* pointer, const char* name);

inline std::string textOf(const char* text) {
  return text != nullptr ? text : "";
}

Matrix copyMatrix(const double* matrix);
Mesh copyMesh(const MbMeshArrays& from);
Material copyMaterial(const MbMaterial& from, const MbTexture* textures);
Skin copySkin(const MbSkin& from, const MbJoint* joints);

}  // namespace meshbake::capi
