#pragma once

#include "import/fbx/deformers.hpp"
#include "import/polygon_mesh.hpp"

namespace meshbake::import::fbx {

/// A Geometry object that a node uses.
struct Geometry {
  const Object* object;
  std::string name;  ///< Its own or, since Maya and 3ds Max give none, its first node's.
};

struct Shape {
  std::vector<Part> parts;  ///< Each node fills their slots in its own way.
  Binding binding;
  std::array<double, 3> origin = {};
  std::vector<std::string_view> uv_names;
  size_t dropped_layers = 0;
  size_t dropped_in_betweens = 0;
  size_t dropped_lines = 0;
};

/// One shape per geometry, as many read at once as the budget allows.
std::vector<Shape> readShapes(Context& context, std::span<const Geometry> geometries);

}  // namespace meshbake::import::fbx
