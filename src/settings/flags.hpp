#pragma once

#include <string>
#include <string_view>

namespace meshbake {

/// The library's messages name an option by its field, as `BakeOptions::position_step`. This spells
/// each such name as the command line does: `--position-step`.
std::string withFlagNames(std::string_view message);

}  // namespace meshbake
