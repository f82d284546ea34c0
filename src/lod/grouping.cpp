#include "lod/grouping.hpp"

#include <meshoptimizer.h>

#include <numeric>

namespace meshbake {
namespace {

std::vector<Group> partitionMeshlets(const Batch& batch, size_t size) {
  const Meshlets& meshlets = batch.meshlets;
  std::vector<uint32_t> group_of(meshlets.size(), 0);
  size_t count = 1;
  if (meshlets.size() > size + size / 3) {
    Array<uint32_t> points(meshlets.vertex_indices.size());
    for (size_t i = 0; i < points.size(); ++i) {
      points[i] = batch.patch.point_of[meshlets.vertex_indices[i]];
    }
    Array<uint32_t> sizes(meshlets.size());
    for (size_t m = 0; m < sizes.size(); ++m) sizes[m] = meshlets.descs[m].vertexCount;
    count = meshopt_partitionClusters(group_of.data(), points.data(), points.size(), sizes.data(),
                                      sizes.size(), &batch.patch.sources[0].x,
                                      batch.patch.sources.size(), sizeof(glm::vec3), size);
  }
  std::vector<Group> groups(count);
  for (uint32_t m = 0; m < group_of.size(); ++m) groups[group_of[m]].meshlets.push_back(m);
  return groups;
}

}  // namespace

std::vector<Group> groupMeshlets(const Batch& batch, size_t size) {
  std::vector<Group> groups = partitionMeshlets(batch, size);
  // Around an inner point, each neighbour is once the next corner and once the previous one, so
  // the differences of their hashes cancel.
  Array<uint64_t> balances(batch.patch.sources.size(), 0);
  std::array<uint64_t, 256> hashes = {};
  std::array<uint32_t, 256> points = {};
  for (Group& group : groups) {
    for (const uint32_t m : group.meshlets) {
      size_t count = 0;
      for (const uint32_t vertex : batch.meshlets.vertices(m)) {
        points[count] = batch.patch.point_of[vertex];
        hashes[count] = mixHash(mixHash(1, points[count]), 0);
        ++count;
      }
      const std::span corners = batch.meshlets.corners(m);
      for (size_t i = 0; i < corners.size(); i += 3) {
        const uint8_t a = corners[i];
        const uint8_t b = corners[i + 1];
        const uint8_t c = corners[i + 2];
        balances[points[a]] += hashes[b] - hashes[c];
        balances[points[b]] += hashes[c] - hashes[a];
        balances[points[c]] += hashes[a] - hashes[b];
      }
    }
    for (const uint32_t m : group.meshlets) {
      for (const uint32_t vertex : batch.meshlets.vertices(m)) {
        const uint32_t point = batch.patch.point_of[vertex];
        if (balances[point] != 0) group.border.push_back(point);
        balances[point] = 0;
      }
    }
  }
  return groups;
}

}  // namespace meshbake
