#pragma once

// Inputs made on the spot. The same count always gives the same mesh.

#include <filesystem>
#include <span>
#include <string_view>

#include "meshbake/scene.hpp"

namespace meshbake::bench {

/// A closed, bumpy surface with uneven vertices and valences, like a scan. Positions only.
Mesh scanLike(size_t triangles);

struct Generator {
  std::string_view name;
  Mesh (*make)(size_t triangles);
};

/// scanLike(), then the inputs that make simple algorithms slow.
std::span<const Generator> awkwardInputs();

/// Small meshes of their own on a grid.
Scene manyObjects(size_t count);

/// As OBJ or GLB, by the extension. An OBJ gets positions only, in mesh space.
void writeModel(const Scene& scene, const std::filesystem::path& path);
void writeModel(Mesh mesh, const std::filesystem::path& path);

}  // namespace meshbake::bench
