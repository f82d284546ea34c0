#pragma once

// Assimp turns polygons and their layers into values per corner. It silently drops a layer that is
// mapped by polygon, or whose length it does not expect, so it is given a copy of the geometry
// alone in which every layer is checked and mapped by corner.

#include <array>

#include "import/fbx/document.hpp"

namespace meshbake::import::fbx {

/// A Geometry object that a node uses.
struct Geometry {
  const Object* object;
  std::string name;  ///< Its own or, since Maya and 3ds Max give none, its first node's.

  [[nodiscard]] std::string place() const { return "mesh " + quote(name); }
};

struct Polygons {
  Array<uint32_t> points;  ///< The control point of each corner.
  Array<uint32_t> starts;  ///< The first corner of each polygon, and the number of corners.
  size_t point_count = 0;
  /// What was taken away from every position, so that far-off coordinates fit floats.
  std::array<double, 3> origin = {};
  std::vector<std::string_view> uv_names;
  size_t dropped_layers = 0;

  [[nodiscard]] size_t count() const { return starts.size() - 1; }
};

/// An FBX file of these geometries, which all have polygons, and of one node for each, in order.
Array<uint8_t> writeGeometries(Context& context, std::span<const Geometry> geometries,
                               std::span<Polygons> polygons);

}  // namespace meshbake::import::fbx
