#pragma once

#include <numeric>
#include <ranges>
#include <span>

#include "meshbake/array.hpp"

namespace meshbake {

/// The triangles around each vertex, in ascending order.
struct Adjacency {
  Array<uint32_t> starts;  ///< Per vertex, and then the end.
  Array<uint32_t> triangles;

  Adjacency(std::span<const uint32_t> indices, size_t vertex_count)
      : Adjacency(indices, vertex_count,
                  std::views::iota(0U, static_cast<uint32_t>(indices.size() / 3))) {}

  /// Of the `chosen` triangles only, which are in ascending order.
  template <class Triangles>
  Adjacency(std::span<const uint32_t> indices, size_t vertex_count, const Triangles& chosen)
      : starts(vertex_count + 1, 0), triangles(3 * chosen.size()) {
    for (const size_t t : chosen) {
      for (size_t k = 0; k < 3; ++k) ++starts[indices[3 * t + k]];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const uint32_t t : chosen | std::views::reverse) {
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
