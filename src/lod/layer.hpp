#pragma once

// Attributes during simplification, after Hoppe's "New Quadric Metric for Simplifying Meshes with
// Appearance Attributes" (1999). Each attribute has seams of its own, so a hard edge does not split
// a texture chart.

#include <span>
#include <vector>

#include "lod/group_mesh.hpp"
#include "lod/motion.hpp"
#include "lod/quadric.hpp"

namespace meshbake::lod {

/// One attribute of a group. The vertices at a point that agree in it are a *wedge*, which keeps
/// the mean of the linear functions of the triangles that it stands for. The spread about that mean
/// is in the point's quadric.
class Layer {
 public:
  enum class Kind : uint8_t { kNormal, kUv, kColor, kMotion };

  /// The `set`th attribute of its kind that each member has. `blur` is as in Weights.
  Layer(const GroupMesh& mesh, Kind kind, uint32_t set, float blur);
  /// Stands for all of `motions` at once.
  Layer(const GroupMesh& mesh, std::span<const Motion* const> motions);

  [[nodiscard]] Kind kind() const { return kind_; }
  /// Null if the member lacks the attribute.
  [[nodiscard]] const Field* field(uint32_t member) const { return fields_[member]; }
  /// The distance that one unit counts as on a member.
  [[nodiscard]] float unitLength(uint32_t member) const { return lengths_[member]; }
  /// The source's value at a vertex.
  [[nodiscard]] Float4 value(uint32_t vertex) const { return values_[vertex]; }

  /// The vertex that stands for a vertex's wedge.
  uint32_t wedge(uint32_t vertex) {
    while (parents_[vertex] != vertex) vertex = parents_[vertex] = parents_[parents_[vertex]];
    return vertex;
  }

  /// Gives the wedges a triangle's functions, and adds their squared slopes to `slopes`.
  void addTriangle(const GroupMesh& mesh, uint32_t triangle, const Gradients& gradients,
                   Quadric& slopes);
  /// Once all triangles are added, leaves only their spread in the points' quadrics.
  void finish(const GroupMesh& mesh, std::span<Quadric> quadrics);

  /// How much the attribute jumps between two vertices at one point: 1 for another chart.
  float contrast(uint32_t a, uint32_t b);

  /// Whether two wedges become one when their edge collapses. If not, a hard edge is left.
  [[nodiscard]] bool blends(uint32_t a, uint32_t b) const;
  /// Adds the spread that joining two wedges makes to a quadric whose origin is `origin`.
  void addJoinCost(uint32_t a, uint32_t b, Float4 origin, Quadric& quadric) const {
    const float sum = weights_[a] + weights_[b];
    if (!(sum > 0)) return;
    const float weight = weights_[a] / sum * weights_[b];
    for (uint32_t k = 0; k < width_; ++k) {
      Float4 difference = functions_[a * width_ + k] - functions_[b * width_ + k];
      difference[3] = dot4(difference, origin);
      quadric.add(difference, weight);
    }
  }
  /// Wedge `from` becomes a part of `to`.
  void join(uint32_t from, uint32_t to);

  /// The value that fits a wedge's triangles best at `point`.
  [[nodiscard]] Float4 fit(uint32_t wedge, Float4 point) const;
  [[nodiscard]] bool wasJoined(uint32_t wedge) const { return joined_[wedge] != 0; }

 private:
  void findWedges(const GroupMesh& mesh);

  Kind kind_;
  uint32_t width_;
  uint32_t set_ = 0;
  float blur_ = 0;
  std::vector<const Field*> fields_;  ///< Per member.
  std::vector<float> lengths_;        ///< Per member.
  // Per vertex; of the last three, only a wedge's mean anything.
  Array<Float4> values_;
  Array<uint32_t> parents_;
  Array<float> weights_;
  Array<Float4> functions_;  ///< `width_` each, as linearFunction() makes them.
  Array<uint8_t> joined_;
};

/// All that the group has.
std::vector<Layer> findLayers(const GroupMesh& mesh, std::span<const Motion> motions, float blur);

}  // namespace meshbake::lod
