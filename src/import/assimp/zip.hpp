#pragma once

#include <string>
#include <string_view>

#include "import/context.hpp"

namespace meshbake::import::assimp {

/// The file of this name in a ZIP archive, or nothing. Letter case and a leading `/` do not matter.
std::string readZipEntry(Context& context, std::string_view archive, std::string_view name);

}  // namespace meshbake::import::assimp
