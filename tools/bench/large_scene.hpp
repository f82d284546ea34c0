#pragma once

#include <cstdint>
#include <filesystem>

namespace meshbake::bench {

/// Writes a glTF file and its buffer, a mesh at a time: rings and hills with normals and UVs, each
/// of its own shape and of 125,000 triangles on average, so close that they cut into each other.
/// Returns the number of triangles.
uint64_t writeLargeScene(size_t meshes, const std::filesystem::path& path);

}  // namespace meshbake::bench
