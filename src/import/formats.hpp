#pragma once

// One reader per format. Each fills the context's model, leaving out meshes with no triangles, or
// throws Refusal.

#include "import/context.hpp"

namespace meshbake::import {

void readObj(Context& context);
void readGltf(Context& context);  ///< Text or binary, whatever the extension says.
void readFbx(Context& context);
void readPly(Context& context);
void readStl(Context& context);

// Through Assimp.
void readCollada(Context& context);
void read3ds(Context& context);
void read3mf(Context& context);
void readOff(Context& context);

}  // namespace meshbake::import
