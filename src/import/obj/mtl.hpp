#pragma once

#include <string_view>
#include <vector>

#include "import/context.hpp"

namespace meshbake::import::obj {

/// The materials of an MTL file. What it cannot understand, it skips.
std::vector<Material> parseMtl(std::string_view text);

/// Fills in the scene's materials, which have only names so far, from the arguments of the OBJ's
/// mtllib statements. A library or a material that is missing is a warning.
void loadMaterials(Context& context, const std::vector<std::string>& libraries);

}  // namespace meshbake::import::obj
