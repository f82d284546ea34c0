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

/// About what reading a geometry takes at once, which depends on how far its points are split.
struct SurfaceCost {
  uint64_t fixed_bytes, vertex_bytes;
  uint64_t least_vertices, most_vertices;
};

/// Reads no array. Refuses too many corners.
SurfaceCost costOfSurface(const Context& context, const Record& geometry);

/// The geometry must have polygons, and have passed costOfSurface(). Thread-safe.
Surface readSurface(Context& context, const Record& geometry);

/// A layer with one number per polygon, or empty if it is mapped in another way.
Array<int32_t> readPerPolygon(Context& context, const Record& layer, std::string_view name,
                              size_t count);

}  // namespace meshbake::import::fbx
