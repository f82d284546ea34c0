#include "lod/coverage.hpp"

#include <algorithm>

#include "base/disjoint_sets.hpp"

namespace meshbake::lod {
namespace {

/// Fewer loose parts that vanish are not foliage.
constexpr float kLeastLost = 3;
/// A part that is this many times the mean lost one in area inherits nothing: a wall does not grow
/// for the screws that it lost.
constexpr float kLargestHeir = 8;
/// A part grows by no more than this many times the visibility, or a rope would lengthen.
constexpr float kFarthestMove = 2;
constexpr float kLeastScale = 1.02F;
constexpr float kMostScale = 2;

struct Part {
  uint8_t flags = 0;
  float area_before = 0, area_after = 0;
  Box4 box;
  Float4 moment = {};  ///< Area times centroid, after.

  [[nodiscard]] bool isLeaf() const {
    return (flags & (kOnRim | kLocked)) == kOnRim && area_before > 0;
  }
};

}  // namespace

void keepCoverage(const GroupMesh& before, Collapsed& after) {
  if (before.object->moves() || static_cast<float>(after.vanished) < kLeastLost) return;
  const Shape& shape = before.shape;
  DisjointSets sets(shape.points.size());
  for (uint32_t t = 0; t < shape.triangleCount(); ++t) {
    sets.join(shape.corners[4 * t + 1], shape.corners[size_t{4} * t]);
    sets.join(shape.corners[4 * t + 2], shape.corners[size_t{4} * t]);
  }
  std::vector<Part> parts(shape.points.size());
  for (uint32_t p = 0; p < parts.size(); ++p) {
    parts[sets.find(p)].flags |= before.flags[p];
    parts[sets.find(p)].box.add(shape.points[p]);
  }
  for (uint32_t t = 0; t < shape.triangleCount(); ++t) {
    Part& part = parts[sets.find(shape.corners[size_t{4} * t])];
    part.area_before += shape.alive[t] != 0 ? before.normals[t][3] : 0;
    if (after.shape.alive[t] == 0) continue;
    const float area = length(after.shape.normal(t)) / 2;
    part.area_after += area;
    part.moment += (after.shape.at(4 * t) + after.shape.at(4 * t + 1) + after.shape.at(4 * t + 2)) *
                   (area / 3);
  }

  float lost = 0;
  float lost_count = 0;
  for (const Part& part : parts) {
    if (part.isLeaf() && part.area_after == 0) lost += part.area_before, ++lost_count;
  }
  if (lost_count < kLeastLost) return;
  const auto inherits = [&](const Part& part) {
    return part.isLeaf() && part.area_after > 0 &&
           part.area_before <= kLargestHeir * lost / lost_count;
  };
  float heirs = 0;
  for (const Part& part : parts) heirs += inherits(part) ? part.area_before : 0;
  for (uint32_t p = 0; p < parts.size(); ++p) {
    const Part& part = parts[sets.find(p)];
    if (!inherits(part)) continue;
    const float scale =
        std::min({std::sqrt(part.area_before * (1 + lost / heirs) / part.area_after), kMostScale,
                  1 + kFarthestMove * after.visibility / part.box.longestSide()});
    if (scale < kLeastScale) continue;
    const Float4 center = part.moment / part.area_after;
    after.positions[p] = before.snap(center + (after.shape.points[p] - center) * scale);
    after.shape.points[p] = before.space.toGroup(after.positions[p]);
    after.moved[p] = 1;
  }
}

}  // namespace meshbake::lod
