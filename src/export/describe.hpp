#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "unpack/sizes.hpp"

namespace meshbake {

/// Takes a text piece by piece.
using TextOutput = std::function<void(std::string_view)>;

/// describeJson() with what only the pages tell: each mesh's triangles and fill, and the levels.
/// `members` are further ones of the object, each after a comma.
void writeJson(const TextOutput& output, const PackSizes& sizes, std::string_view members = "");

/// About the most memory that it takes, beside `sizes`.
uint64_t jsonBytes(const MbInfo& info);

}  // namespace meshbake
