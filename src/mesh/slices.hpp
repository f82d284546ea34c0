#pragma once

// Sharing a pass that scatters from triangles to their vertices among threads, each of which owns a
// range of the vertices. It gains where neighbouring triangles have neighbouring vertices.

#include <span>
#include <vector>

#include "meshbake/scene.hpp"

namespace meshbake {

struct VertexRange {
  uint32_t first, count;

  [[nodiscard]] bool holds(uint32_t vertex) const { return vertex - first < count; }
};

struct Slice {
  VertexRange vertices;
  /// Stretches of the mesh's indices, in order, that hold every triangle with a vertex of these.
  std::vector<std::span<const uint32_t>> stretches;
};

/// At most one per thread, and only one if the mesh is small, or if each would read much of it.
std::vector<Slice> sliceMesh(const Mesh& mesh, unsigned threads);

}  // namespace meshbake
