#pragma once

#include <string>

#include "import/fbx/document.hpp"

namespace meshbake::import::fbx {

/// The properties that a user gave the object, as a JSON object, or nothing if there are none.
std::string userProperties(const Object& object);

}  // namespace meshbake::import::fbx
