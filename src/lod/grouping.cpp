#include "lod/grouping.hpp"

#include <algorithm>
#include <utility>

#include "base/meshoptimizer.hpp"
#include "base/samples.hpp"

namespace meshbake::lod {
namespace {

/// meshopt_partitionClusters takes time in the cube of a group's size and the square of a
/// meshlet's neighbours: minutes for large groups, around a fan's hub, or in a tangle.
bool suitsMeshoptimizer(const LevelPatch& level, size_t size) {
  constexpr size_t kMostGroupSize = 100;
  constexpr uint32_t kMostAtPoint = 128;
  constexpr size_t kMostPairsPerMeshlet = 128;
  // On a surface a meshlet meets under one other at each of its points, on average.
  constexpr size_t kMostMetAtPoint = 2;
  struct Uses {
    uint32_t vertices = 0, meshlets = 0, last_meshlet = MB_NONE;
  };
  std::vector<Uses> uses(level.patch.sources.size());
  size_t pairs = 0;
  size_t visits = 0;
  size_t meetings = 0;
  for (uint32_t m = 0; m < level.meshlets.size(); ++m) {
    for (const uint32_t vertex : level.meshlets.vertices(m)) {
      Uses& at = uses[level.patch.point_of[vertex]];
      pairs += at.vertices++;
      if (at.vertices > kMostAtPoint) return false;
      if (std::exchange(at.last_meshlet, m) == m) continue;
      ++visits;
      meetings += at.meshlets++;
    }
  }
  return size <= kMostGroupSize && pairs <= kMostPairsPerMeshlet * level.meshlets.size() &&
         meetings <= kMostMetAtPoint * visits;
}

/// Shares the meshlets out among `count` new groups by their places alone.
void groupByPlace(std::span<Sample> meshlets, size_t count, std::vector<MeshletList>& groups) {
  if (count == 1) {
    std::vector<uint32_t>& members = groups.emplace_back();
    for (const Sample& meshlet : meshlets) members.push_back(meshlet.id);
    std::ranges::sort(members);
    return;
  }
  const size_t first = meshlets.size() * (count / 2) / count;
  splitSamples(meshlets, first, sparsestAxis(meshlets));
  groupByPlace(meshlets.first(first), count / 2, groups);
  groupByPlace(meshlets.subspan(first), count - count / 2, groups);
}

std::vector<MeshletList> groupByPlace(const LevelPatch& level, size_t size) {
  std::vector<Sample> samples(level.meshlets.size());
  for (uint32_t m = 0; m < samples.size(); ++m) {
    Box box;
    for (const uint32_t vertex : level.meshlets.vertices(m)) box.add(level.patch.positions[vertex]);
    samples[m] = {box.center(), m};
  }
  std::vector<MeshletList> groups;
  groupByPlace(samples, (samples.size() + size - 1) / size, groups);
  return groups;
}

}  // namespace

std::vector<MeshletList> groupMeshlets(const LevelPatch& level, size_t size) {
  const Meshlets& meshlets = level.meshlets;
  std::vector<uint32_t> group_of(meshlets.size(), 0);
  size_t count = 1;
  if (meshlets.size() > size + size / 3) {
    if (!suitsMeshoptimizer(level, size)) return groupByPlace(level, size);
    Array<uint32_t> points(meshlets.vertex_indices.size());
    for (size_t i = 0; i < points.size(); ++i) {
      points[i] = level.patch.point_of[meshlets.vertex_indices[i]];
    }
    Array<uint32_t> sizes(meshlets.size());
    for (size_t m = 0; m < sizes.size(); ++m) sizes[m] = meshlets.descs[m].vertexCount;
    count = meshopt_partitionClusters(group_of.data(), points.data(), points.size(), sizes.data(),
                                      sizes.size(), &level.patch.sources[0].x,
                                      level.patch.sources.size(), sizeof(glm::vec3), size);
  }
  std::vector<MeshletList> groups(count);
  for (uint32_t m = 0; m < group_of.size(); ++m) groups[group_of[m]].push_back(m);
  return groups;
}

}  // namespace meshbake::lod
