#pragma once

// What a glTF file may hold beyond what we read.

#include "import/context.hpp"
#include "import/gltf/json.hpp"

namespace meshbake::import::gltf {

/// Refuses a file whose version or required extensions would make its geometry come out wrong.
void checkSupport(Json root);

/// Lists what the file holds at its top level, and its extensions, that the scene does not.
void listLeftOut(Context& context, Json root);

}  // namespace meshbake::import::gltf
