#pragma once

#include <cstdint>
#include <string_view>

#include "meshbake/array.hpp"

namespace meshbake::import::gltf {

bool isDataUri(std::string_view uri);
Array<uint8_t> decodeDataUri(std::string_view uri);

}  // namespace meshbake::import::gltf
