#pragma once

#include <span>

#include "base/float4.hpp"
#include "meshbake/array.hpp"
#include "meshbake/scene.hpp"

namespace meshbake {

/// About as many triangles as a chunk has at most. Its working set then fits a core's cache.
inline constexpr size_t kChunkTriangles = 32768;

/// Welded, quantized vertices: a part of one mesh that is small enough to stay in the cache.
/// Vertices at one source position share a point.
struct Patch {
  Array<glm::vec3> sources;    ///< Per point, its position in the source.
  Array<uint32_t> point_of;    ///< Per vertex.
  Array<glm::vec3> positions;  ///< Per vertex, as a reader will decode it.
  Array<int32_t> words;        ///< Per vertex, `stride` stored integers of its other attributes.
  uint32_t stride = 0;
  /// Whether the last word is a Motion::tag(), which is not stored. Vertices that differ in it do
  /// not share a point.
  bool tagged = false;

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
  Float4 a, b, c;

  SourceTriangle(const Mesh& mesh, size_t triangle)
      : SourceTriangle(mesh, &mesh.indices[3 * triangle]) {}
  SourceTriangle(const Mesh& mesh, const uint32_t* corners)
      : SourceTriangle(mesh.positions.data(), corners) {}
  SourceTriangle(const float* positions, const uint32_t* corners) {
    a = load3(positions + size_t{3} * corners[0]);
    b = load3(positions + size_t{3} * corners[1]);
    c = load3(positions + size_t{3} * corners[2]);
  }

  [[nodiscard]] Box4 box() const { return {min(a, min(b, c)), max(a, max(b, c))}; }

  /// Whether two corners coincide.
  [[nodiscard]] bool collapsed() const {
    // A bit per pair of corners, which survives if they agree in x, y and z.
    const Int4 same = ((a == b) & 1) | ((b == c) & 2) | ((c == a) & 4);
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(same);
    return (halves[0] & halves[0] >> 32 & halves[1]) != 0;
  }
};

}  // namespace meshbake
