#include "lod/coarse.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/parallel.hpp"
#include "lod/regroup.hpp"

namespace meshbake::lod {
namespace {

/// The least world error at which the groups above it have no more than `most` triangles, or are
/// roots.
double findLeastError(const Hierarchy& hierarchy, std::span<const Object> objects, double most) {
  std::vector<std::pair<double, uint32_t>> groups(hierarchy.groups.size());
  for (const LevelPatch& level : hierarchy.patches) {
    for (size_t m = 0; m < level.clusters.size(); ++m) {
      const uint32_t group = level.clusters[m].group;
      if (group == MB_NONE) continue;
      groups[group].first = double{hierarchy.groups[group].error} * objects[level.object].scale;
      groups[group].second += level.meshlets.descs[m].primCount;
    }
  }
  std::ranges::sort(groups, std::greater());
  double kept = 0;
  for (const auto& [error, triangles] : groups) {
    kept += triangles;
    if (kept > most && error < kInfinity) return error;
  }
  return 0;
}

}  // namespace

Hierarchy keepCoarse(const Hierarchy& hierarchy, std::span<Object> objects, double share) {
  const double error = findLeastError(hierarchy, objects, share * kCoarseTriangles);
  for (const LevelPatch& level : hierarchy.patches) {
    Object& object = objects[level.object];
    object.least_error = static_cast<float>(
        std::min<double>(error / object.scale, std::numeric_limits<float>::max()));
  }
  Hierarchy coarse = {hierarchy.groups, std::vector<LevelPatch>(hierarchy.patches.size())};
  parallelFor(coarse.patches.size(), [&](size_t p) {
    const LevelPatch& level = hierarchy.patches[p];
    const Object& object = objects[level.object];
    std::vector<MeshletRef> kept;
    for (uint32_t m = 0; m < level.clusters.size(); ++m) {
      const uint32_t group = level.clusters[m].group;
      if (group != MB_NONE && hierarchy.groups[group].error > object.least_error)
        kept.push_back({&level, m});
    }
    if (kept.empty()) return;
    // A copy of the copy, since that has room for every meshlet to have vertices of its own.
    const LevelPatch roomy = copyMeshlets(object, kept);
    LevelPatch& copy = coarse.patches[p] = roomy;
    for (size_t i = 0; i < kept.size(); ++i) copy.clusters[i] = level.clusters[kept[i].meshlet];
  });
  std::erase_if(coarse.patches, [](const LevelPatch& level) { return level.clusters.empty(); });
  return coarse;
}

void append(Hierarchy& hierarchy, Hierarchy more) {
  const auto first = static_cast<uint32_t>(hierarchy.groups.size());
  hierarchy.groups.insert(hierarchy.groups.end(), more.groups.begin(), more.groups.end());
  for (LevelPatch& level : more.patches) {
    for (Cluster& cluster : level.clusters) {
      cluster.group += first;
      cluster.source += cluster.source == MB_NONE ? 0 : first;
    }
    hierarchy.patches.push_back(std::move(level));
  }
}

}  // namespace meshbake::lod
