#pragma once

#include <filesystem>

#include "meshbake/scene.hpp"

namespace meshbake::bench {

/// In the format of the extension. OBJ gets positions only, in mesh space. PLY, STL and FBX are
/// binary and get the first mesh: PLY with its normals and colours, STL with first corners'
/// normals, and FBX with its normals and UVs, laid out and deflated as Blender does it.
void writeModel(const Scene& scene, const std::filesystem::path& path);
void writeModel(Mesh mesh, const std::filesystem::path& path);

}  // namespace meshbake::bench
