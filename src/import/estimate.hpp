#pragma once

#include <cstdint>
#include <filesystem>

namespace meshbake::import {

/// Roughly how many triangles a model stores, found far more quickly than by importing it: glTF
/// states its counts, and other files go by their size. It depends on the bytes of that one file
/// alone, and is below 2^40. A file that cannot be read has none.
uint64_t estimateTriangles(const std::filesystem::path& path);

}  // namespace meshbake::import
