#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "meshbake/array.hpp"

namespace meshbake::import::gltf {

bool isDataUri(std::string_view uri);
Array<uint8_t> decodeDataUri(std::string_view uri);

/// Decodes %XX, and leaves any other percent sign as it is.
std::string decodePercents(std::string_view uri);

}  // namespace meshbake::import::gltf
