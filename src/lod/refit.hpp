#pragma once

#include "lod/collapse.hpp"

namespace meshbake::lod {

/// The values of one attribute on a simplified group, as a reader will decode them.
class Refit {
 public:
  Refit(const GroupMesh& mesh, const Collapsed& after, Layer& layer);

  [[nodiscard]] Layer::Kind kind() const { return layer_->kind(); }
  [[nodiscard]] float unitLength(uint32_t member) const { return layer_->unitLength(member); }

  // At a corner, in the group as it was and as it is.
  [[nodiscard]] Float4 before(const GroupMesh& mesh, uint32_t corner) const {
    return layer_->value(mesh.vertex_of[corner]);
  }
  [[nodiscard]] Float4 after(const GroupMesh& mesh, uint32_t corner) const {
    return values_[mesh.vertex_of[corner]];
  }

  /// Whether two vertices have come to the same value.
  [[nodiscard]] bool same(uint32_t a, uint32_t b) const { return allEqual(values_[a], values_[b]); }
  /// Writes the attribute into the words of what a vertex has become.
  void store(const GroupMesh& mesh, uint32_t vertex, int32_t* words) const;

 private:
  const Layer* layer_;
  // Per vertex.
  Array<Float4> values_;
  Array<uint32_t> exact_;  ///< The vertex whose words it takes, or MB_NONE if it has a new value.
};

/// The simplified group with vertices of its own, as triangles of one member after another.
struct Rebuilt {
  Patch patch;
  std::vector<PointHistory> history;
  Array<float> stretches;  ///< As in LevelPatch.
  Array<uint32_t> indices;
  std::vector<std::pair<uint32_t, size_t>> runs;  ///< A member, and the end of its indices.

  /// Appends a triangle, unless it has two corners at one point.
  void add(uint32_t member, const std::array<uint32_t, 3>& vertices) {
    const auto point = [&](size_t k) { return patch.point_of[vertices[k]]; };
    if (point(0) == point(1) || point(1) == point(2) || point(2) == point(0)) return;
    for (const uint32_t vertex : vertices) indices.push_back(vertex);
    if (runs.empty() || runs.back().first != member) runs.emplace_back(member, 0);
    runs.back().second = indices.size();
  }
};

/// What a triangle of a simplified group passes on, in the group's space.
struct TriangleBounds {
  float error = 0;    ///< As in PointHistory.
  float stretch = 0;  ///< As in LevelPatch.
};

Rebuilt rebuild(const GroupMesh& mesh, const Collapsed& after, std::span<const Refit> refits,
                std::span<const TriangleBounds> bounds);

}  // namespace meshbake::lod
