#pragma once

#include <string_view>

namespace meshbake::import::assimp {

/// Refuses a COLLADA skin that refers past its arrays. Assimp would read whatever lies there.
void checkSkins(std::string_view xml);

}  // namespace meshbake::import::assimp
