#pragma once

#include <cstdint>
#include <vector>

#include "meshbake/scene.hpp"

namespace meshbake {

struct BorderVertex {
  uint32_t vertex;
  uint32_t point;  ///< The place in the list of the first vertex at the same position.
};

/// The vertices at the ends of edges that no triangle runs the other way, in ascending order.
/// Vertices at one position count as one, so a seam of normals or UVs is no border. Every position
/// on a border is listed, but not a vertex there whose own triangles close around it.
std::vector<BorderVertex> findOpenBorder(const Mesh& mesh);

}  // namespace meshbake
