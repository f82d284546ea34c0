#pragma once

// The arrays of a Geometry object: its control points, polygons and layers.

#include <array>

#include "import/fbx/document.hpp"
#include "import/polygon_mesh.hpp"

namespace meshbake::import::fbx {

struct Surface {
  Mesh mesh;  ///< The vertices, with no triangles yet.
  Polygons polygons;
  Array<uint32_t> points;  ///< The control point of each vertex.
  size_t point_count = 0;
  /// What was taken away from every position, so that far-off coordinates fit floats.
  std::array<double, 3> origin = {};
  std::vector<std::string_view> uv_names;
  size_t dropped_layers = 0;
};

/// The geometry must have polygons. Thread-safe.
Surface readSurface(Context& context, const Record& geometry);

/// A layer with one number per polygon, or empty if it is mapped in another way.
Array<int32_t> readPerPolygon(Context& context, const Record& layer, std::string_view name,
                              size_t count);

}  // namespace meshbake::import::fbx
