#pragma once

#include <cstdint>
#include <vector>

#include "mesh/slices.hpp"

namespace meshbake {

struct BorderVertex {
  uint32_t vertex;
  uint32_t point;  ///< The place in the list of the first vertex at the same position.
  /// Summed over the vertices at one position, of any meshes, zero if they close each other.
  uint64_t balance;
};

struct SeamVertex {
  uint32_t vertex;
  uint32_t first;  ///< The first such vertex at its position.
};

/// The vertices at the ends of edges that no triangle runs the other way, in ascending order.
/// Vertices at one position count as one, so a seam of normals or UVs is no border. Every position
/// on a border is listed, but not a vertex there whose own triangles close around it. `seams` gets
/// the vertices whose own triangles do not close around them, on a border or a seam.
std::vector<BorderVertex> findOpenBorder(const Mesh& mesh, std::span<const Slice> slices,
                                         Array<SeamVertex>& seams);
std::vector<BorderVertex> findOpenBorder(const Mesh& mesh);

}  // namespace meshbake
