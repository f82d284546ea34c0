#include "lod/grouping.hpp"

#include <meshoptimizer.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/samples.hpp"

namespace meshbake {
namespace {

/// meshopt_partitionClusters takes time in the cube of a group's size and the square of a
/// meshlet's neighbours: minutes for large groups, around a fan's hub, or in a tangle.
bool suitsMeshoptimizer(const MeshletPatch& part, std::span<const uint32_t> points, size_t size) {
  constexpr size_t kMostSize = 100;
  constexpr uint32_t kMostAtPoint = 128;
  constexpr size_t kMostPairsPerMeshlet = 512;
  Array<uint32_t> uses(part.patch.sources.size(), 0);
  size_t pairs = 0;
  for (const uint32_t point : points) pairs += uses[point]++;
  return size <= kMostSize && std::ranges::max(uses) <= kMostAtPoint &&
         pairs <= kMostPairsPerMeshlet * part.meshlets.size();
}

/// Shares the meshlets out among `count` new groups by their places alone.
void groupByPlace(std::span<Sample> meshlets, size_t count, std::vector<Group>& groups) {
  if (count == 1) {
    std::vector<uint32_t>& members = groups.emplace_back().meshlets;
    for (const Sample& meshlet : meshlets) members.push_back(meshlet.id);
    std::ranges::sort(members);
    return;
  }
  const size_t first = meshlets.size() * (count / 2) / count;
  splitSamples(meshlets, first, sparsestAxis(meshlets));
  groupByPlace(meshlets.first(first), count / 2, groups);
  groupByPlace(meshlets.subspan(first), count - count / 2, groups);
}

std::vector<Group> groupByPlace(const MeshletPatch& part, size_t size) {
  std::vector<Sample> samples(part.meshlets.size());
  for (uint32_t m = 0; m < samples.size(); ++m) {
    Box box;
    for (const uint32_t vertex : part.meshlets.vertices(m)) box.add(part.patch.positions[vertex]);
    samples[m] = {box.center(), m};
  }
  std::vector<Group> groups;
  groupByPlace(samples, (samples.size() + size - 1) / size, groups);
  return groups;
}

std::vector<Group> partitionMeshlets(const MeshletPatch& part, size_t size) {
  const Meshlets& meshlets = part.meshlets;
  std::vector<uint32_t> group_of(meshlets.size(), 0);
  size_t count = 1;
  if (meshlets.size() > size + size / 3) {
    Array<uint32_t> points(meshlets.vertex_indices.size());
    for (size_t i = 0; i < points.size(); ++i) {
      points[i] = part.patch.point_of[meshlets.vertex_indices[i]];
    }
    if (!suitsMeshoptimizer(part, points, size)) return groupByPlace(part, size);
    Array<uint32_t> sizes(meshlets.size());
    for (size_t m = 0; m < sizes.size(); ++m) sizes[m] = meshlets.descs[m].vertexCount;
    count = meshopt_partitionClusters(group_of.data(), points.data(), points.size(), sizes.data(),
                                      sizes.size(), &part.patch.sources[0].x,
                                      part.patch.sources.size(), sizeof(glm::vec3), size);
  }
  std::vector<Group> groups(count);
  for (uint32_t m = 0; m < group_of.size(); ++m) groups[group_of[m]].meshlets.push_back(m);
  return groups;
}

}  // namespace

std::vector<Group> groupMeshlets(const MeshletPatch& part, size_t size) {
  std::vector<Group> groups = partitionMeshlets(part, size);
  // Around an inner point, each neighbour is once the next corner and once the previous one, so
  // the differences of their hashes cancel. So they do all over a sheet whose triangles are each
  // stored both ways round, which shows in that the triangles' own hashes cancel too.
  struct Balance {
    uint64_t edges = 0, triangles = 0;
    bool seen = false;
  };
  std::vector<Balance> balances(part.patch.sources.size());
  std::array<uint64_t, 256> hashes = {};
  std::array<uint32_t, 256> points = {};
  for (Group& group : groups) {
    for (const uint32_t m : group.meshlets) {
      size_t count = 0;
      for (const uint32_t vertex : part.meshlets.vertices(m)) {
        points[count] = part.patch.point_of[vertex];
        hashes[count] = scatter(points[count]);
        ++count;
      }
      const std::span corners = part.meshlets.corners(m);
      for (size_t i = 0; i < corners.size(); i += 3) {
        const uint8_t a = corners[i];
        const uint8_t b = corners[i + 1];
        const uint8_t c = corners[i + 2];
        const uint64_t triangle =
            (hashes[a] - hashes[b]) * (hashes[b] - hashes[c]) * (hashes[c] - hashes[a]);
        const auto add = [&](uint8_t corner, uint8_t next, uint8_t previous) {
          Balance& balance = balances[points[corner]];
          balance = {balance.edges + hashes[next] - hashes[previous], balance.triangles + triangle,
                     true};
        };
        add(a, b, c), add(b, c, a), add(c, a, b);
      }
    }
    for (const uint32_t m : group.meshlets) {
      for (const uint32_t vertex : part.meshlets.vertices(m)) {
        const Balance balance = std::exchange(balances[part.patch.point_of[vertex]], {});
        if (!balance.seen) continue;
        group.points.push_back(vertex);
        if (balance.edges == 0 && balance.triangles != 0) continue;
        std::swap(group.points[group.border_count++], group.points.back());
      }
    }
  }
  return groups;
}

}  // namespace meshbake
