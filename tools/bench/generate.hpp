#pragma once

// Inputs made on the spot. The same count always gives the same mesh.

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

}  // namespace meshbake::bench
