#pragma once

// Copies of what a caller lends. Each throws Error if it cannot read that; bake() judges the
// values.

#include "base/material.hpp"
#include "meshbake/baker.h"

namespace meshbake::capi {

/// Throws Error of kind kUsage if the pointer is null.
void requireGiven(const void* pointer, const char* name);

Matrix copyMatrix(const double* matrix);
Mesh copyMesh(const MbMeshArrays& from);
Material copyMaterial(const MbMaterial& from, const MbTexture* textures);
Skin copySkin(const MbSkin& from, const MbJoint* joints);

}  // namespace meshbake::capi
