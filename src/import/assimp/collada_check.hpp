#pragma once

#include <string_view>

namespace meshbake::import::assimp {

/// Refuses faces and skins with bad indices. Assimp would read whatever lies past an array, or fill
/// the memory with one word that is no number.
void checkCollada(std::string_view xml);

}  // namespace meshbake::import::assimp
