#include "lod/coverage.hpp"

#include <algorithm>
#include <array>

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
  float scale = 1;

  [[nodiscard]] bool isLeaf() const {
    return (flags & (kOnRim | kLocked)) == kOnRim && area_before > 0;
  }
};

void grow(const GroupMesh& before, DisjointSets& sets, std::span<Part> parts, Collapsed& after) {
  Shape& shape = after.shape;
  const auto grown = [&](uint32_t point, const Part& part) {
    const Float4 center = part.moment / part.area_after;
    return before.snap(center + (shape.points[point] - center) * part.scale);
  };
  // The object's box or its grid may bring two corners together, and their triangle would be
  // dropped unmeasured.
  for (uint32_t t = 0; t < shape.triangleCount(); ++t) {
    const uint32_t* p = &shape.corners[size_t{4} * t];
    Part& part = parts[sets.find(p[0])];
    if (shape.alive[t] == 0 || part.scale < kLeastScale) continue;
    const std::array at = {grown(p[0], part), grown(p[1], part), grown(p[2], part)};
    if (at[0] == at[1] || at[1] == at[2] || at[2] == at[0]) part.scale = 1;
  }
  for (uint32_t p = 0; p < parts.size(); ++p) {
    const Part& part = parts[sets.find(p)];
    if (part.scale < kLeastScale) continue;
    after.positions[p] = grown(p, part);
    shape.points[p] = before.space.toGroup(after.positions[p]);
    after.moved[p] = 1;
  }
}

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
  for (Part& part : parts) {
    if (!inherits(part)) continue;
    part.scale =
        std::min({std::sqrt(part.area_before * (1 + lost / heirs) / part.area_after), kMostScale,
                  1 + kFarthestMove * after.visibility / part.box.longestSide()});
  }
  grow(before, sets, parts, after);
}

}  // namespace meshbake::lod
