#pragma once

#include <span>

#include "meshbake/array.hpp"

namespace meshbake {

/// The triangles around each vertex, in ascending order.
struct Adjacency {
  Array<uint32_t> starts;  ///< Per vertex, and then the end.
  Array<uint32_t> triangles;

  Adjacency(std::span<const uint32_t> indices, size_t vertex_count)
      : starts(vertex_count + 1, 0), triangles(indices.size()) {
    for (const uint32_t vertex : indices) ++starts[vertex];
    for (size_t v = 1; v <= vertex_count; ++v) starts[v] += starts[v - 1];
    for (auto t = static_cast<uint32_t>(indices.size() / 3); t-- > 0;) {
      const uint32_t a = indices[size_t{3} * t];
      const uint32_t b = indices[size_t{3} * t + 1];
      const uint32_t c = indices[size_t{3} * t + 2];
      triangles[--starts[a]] = t;
      triangles[--starts[b]] = t;
      triangles[--starts[c]] = t;
    }
  }

  [[nodiscard]] uint32_t valence(uint32_t vertex) const {
    return starts[vertex + 1] - starts[vertex];
  }
  [[nodiscard]] std::span<const uint32_t> around(uint32_t vertex) const {
    return {triangles.data() + starts[vertex], valence(vertex)};
  }
};

}  // namespace meshbake
