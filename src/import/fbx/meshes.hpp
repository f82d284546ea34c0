#pragma once

#include "import/fbx/deformers.hpp"
#include "import/fbx/layers.hpp"

namespace meshbake::import::fbx {

/// The faces of a geometry that share a material slot. Each node fills the slots in its own way.
struct Part {
  int32_t slot = 0;
  Mesh mesh;
  Array<uint32_t> smoothing_groups;
};

struct Shape {
  std::vector<Part> parts;
  std::vector<Cluster> clusters;
  std::array<double, 3> origin = {};
  std::vector<std::string_view> uv_names;
  size_t dropped_layers = 0;
  size_t dropped_in_betweens = 0;
  size_t dropped_lines = 0;
};

/// One shape per geometry, read in parallel.
std::vector<Shape> readShapes(Context& context, std::span<const Geometry> geometries);

}  // namespace meshbake::import::fbx
