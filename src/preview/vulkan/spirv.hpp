#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace meshbake::preview {

/// A shader that the build compiled and embedded; see shaders/CMakeLists.txt.
struct Spirv {
  std::string_view name;
  uint32_t max_vertices, max_triangles;  ///< What a mesh shader may output; else 0.
  std::span<const uint32_t> words;
};

/// Mesh shaders of one name come in the order of their limits, up to 256 and 256.
std::span<const Spirv> embeddedShaders();

}  // namespace meshbake::preview
