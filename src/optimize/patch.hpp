#pragma once

#include <span>

#include "base/geometry.hpp"
#include "meshbake/array.hpp"
#include "meshbake/scene.hpp"

namespace meshbake {

/// Welded, quantized vertices: a part of one mesh that is small enough to stay in the cache.
/// Vertices at one source position share a point.
struct Patch {
  Array<glm::vec3> sources;    ///< Per point, its position in the source.
  Array<uint32_t> point_of;    ///< Per vertex.
  Array<glm::vec3> positions;  ///< Per vertex, as a reader will decode it.
  Array<int32_t> words;        ///< Per vertex, `stride` stored integers of its other attributes.
  uint32_t stride = 0;

  [[nodiscard]] uint32_t vertexCount() const { return static_cast<uint32_t>(point_of.size()); }
  [[nodiscard]] std::span<const int32_t> wordsOf(uint32_t vertex) const {
    return {words.data() + size_t{vertex} * stride, stride};
  }
};

inline glm::vec3 sourcePosition(const Mesh& mesh, size_t vertex) {
  const float* p = &mesh.positions[3 * vertex];
  return {p[0], p[1], p[2]};
}

struct SourceTriangle {
  glm::vec3 a, b, c;

  SourceTriangle(const Mesh& mesh, size_t triangle)
      : a(sourcePosition(mesh, mesh.indices[3 * triangle])),
        b(sourcePosition(mesh, mesh.indices[3 * triangle + 1])),
        c(sourcePosition(mesh, mesh.indices[3 * triangle + 2])) {}

  [[nodiscard]] Box box() const {
    return {glm::min(a, glm::min(b, c)), glm::max(a, glm::max(b, c))};
  }
  [[nodiscard]] bool collapsed() const { return a == b || b == c || c == a; }
};

}  // namespace meshbake
