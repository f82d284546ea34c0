#pragma once

#include <vector>

#include "mesh/open_border.hpp"
#include "quantize/scene_part.hpp"

namespace meshbake {

/// How a mesh's triangles hang together, where vertices at one position count as one.
struct Topology {
  std::vector<BorderVertex> border;
  /// The first triangle of each connected piece, in ascending order. Closed surfaces that only
  /// touch may count as pieces of their own.
  std::vector<uint32_t> piece_starts;
  /// For each chain of edges that only one triangle has, the first and the last such triangle. Only
  /// for a dense mesh: one with few points on its borders.
  std::vector<uint32_t> rim_ends;
};

/// Per mesh.
std::vector<Topology> findTopologies(const ScenePart& part);

/// Appends the hashPosition() of each.
void addBorderPositions(const Mesh& mesh, std::span<const BorderVertex> border,
                        std::vector<uint64_t>& positions);

}  // namespace meshbake
