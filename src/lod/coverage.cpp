#include "lod/coverage.hpp"

#include <algorithm>

#include "mesh/grid.hpp"
#include "mesh/welder.hpp"

namespace meshbake {
namespace {

constexpr size_t kLeastLeaves = 8;  ///< Fewer loose parts are not foliage.
constexpr double kLeastScale = 1.01;
constexpr double kMostScale = 1.5;

struct Part {
  uint8_t flags = 0;
  double area_before = 0, area_after = 0;
  glm::dvec3 moment = glm::dvec3(0);  ///< Area times centroid, after.

  [[nodiscard]] bool isLeaf() const { return flags == kOnBorder; }
};

/// Calls visit(a point of the triangle, its area, its centroid).
template <class Visit>
void forEachTriangle(const GroupMesh& mesh, const Visit& visit) {
  const Patch& patch = mesh.patch;
  for (size_t i = 0; i < mesh.indices.size(); i += 3) {
    const auto corner = [&](size_t k) { return glm::dvec3(patch.positions[mesh.indices[i + k]]); };
    const glm::dvec3 a = corner(0);
    visit(patch.point_of[mesh.indices[i]],
          glm::length(glm::cross(corner(1) - a, corner(2) - a)) / 2,
          (a + corner(1) + corner(2)) / 3.0);
  }
}

/// Moved points may have met, so they are welded again.
void reweld(GroupMesh& mesh, const VertexLayout& layout) {
  const Patch& patch = mesh.patch;
  Welder welder(patch.vertexCount(), layout, false);
  for (uint32_t& index : mesh.indices) {
    index = welder.add(patch.sources[patch.point_of[index]], patch.wordsOf(index).data(),
                       [&] { return patch.positions[index]; });
  }
  mesh.patch = welder.finish();
  mesh.flags.assign(mesh.patch.sources.size(), 0);
  dropCollapsed(mesh.patch, mesh.indices);
}

}  // namespace

float keepCoverage(const GroupMesh& before, GroupMesh& after, const MeshPlan& plan) {
  const MbMesh& mesh = plan.record;
  if (std::ranges::count(before.flags, kOnBorder) < static_cast<ptrdiff_t>(3 * kLeastLeaves)) {
    return 0;
  }
  const Array<uint32_t>& point_of = before.patch.point_of;
  DisjointSets sets = findParts(before);
  std::vector<Part> parts(before.flags.size());
  for (uint32_t p = 0; p < parts.size(); ++p) parts[sets.find(p)].flags |= before.flags[p];
  if (std::ranges::count_if(parts, &Part::isLeaf) < static_cast<ptrdiff_t>(kLeastLeaves)) return 0;

  forEachTriangle(before, [&](uint32_t point, double area, glm::dvec3) {
    parts[sets.find(point)].area_before += area;
  });
  forEachTriangle(after, [&](uint32_t point, double area, glm::dvec3 centroid) {
    Part& part = parts[sets.find(point)];
    part.area_after += area;
    part.moment += centroid * area;
  });
  // Each leaf gets its own area back, and shares out that of the leaves that are gone, unless it is
  // large beside them: a wall does not grow for the screws that it lost.
  double lost = 0;
  double largest_lost = 0;
  for (const Part& part : parts) {
    if (!part.isLeaf() || part.area_after > 0) continue;
    lost += part.area_before;
    largest_lost = std::max(largest_lost, part.area_before);
  }
  const auto inherits = [&](const Part& part) {
    return part.isLeaf() && part.area_after > 0 && part.area_before <= 16 * largest_lost;
  };
  double heirs = 0;
  for (const Part& part : parts) heirs += inherits(part) ? part.area_before : 0;

  GroupMesh grown = after;
  double farthest = 0;
  for (uint32_t v = 0; v < point_of.size(); ++v) {
    const Part& part = parts[sets.find(point_of[v])];
    if (!part.isLeaf() || part.area_after == 0) continue;
    const double area = part.area_before * (inherits(part) ? 1 + lost / heirs : 1);
    const double scale = std::min(std::sqrt(area / part.area_after), kMostScale);
    if (!(scale >= kLeastScale)) continue;
    const glm::dvec3 center = part.moment / part.area_after;
    const glm::dvec3 old = before.patch.positions[v];
    const glm::vec3 low = toVec(mesh.box_min);
    const glm::vec3 high = toVec(mesh.box_max);
    const glm::vec3 moved = glm::clamp(glm::vec3(center + (old - center) * scale), low, high);
    const glm::vec3 snapped = glm::clamp(snapToGrid(moved, mesh.position_step), low, high);
    grown.patch.sources[point_of[v]] = grown.patch.positions[v] = snapped;
    farthest = std::max(farthest, glm::distance(glm::dvec3(snapped), old));
  }
  if (farthest == 0) return 0;
  reweld(grown, plan.layout);
  if (grown.indices.empty()) return 0;
  after = std::move(grown);
  return static_cast<float>(farthest);
}

}  // namespace meshbake
