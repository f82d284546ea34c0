#pragma once

#include <string>
#include <string_view>

#include "unpack/sizes.hpp"

namespace meshbake {

/// describeJson() with what only the pages tell: each mesh's triangles and fill, and the levels.
/// `members` are further ones of the object, each after a comma.
std::string describeJson(const PackSizes& sizes, std::string_view members = "");

}  // namespace meshbake
