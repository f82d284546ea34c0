#include "pipeline/level_segments.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "cull/bounds.hpp"
#include "lod/regroup.hpp"

namespace meshbake {
namespace {

/// The stored meshlets that one mesh has in a patch, group by group.
struct MeshLevel {
  PagePart part;
  uint32_t member;
  Box box;
};

std::vector<MeshLevel> splitByMesh(lod::LevelPatch level, const lod::Object& object) {
  std::vector<uint32_t> order;
  for (uint32_t m = 0; m < level.clusters.size(); ++m) {
    if (level.clusters[m].group != MB_NONE) order.push_back(m);
  }
  std::ranges::sort(order, {}, [&](uint32_t m) {
    return std::tuple(level.clusters[m].member, level.clusters[m].group, m);
  });
  std::vector<MeshLevel> levels;
  for (const uint32_t m : order) {
    const lod::Cluster& cluster = level.clusters[m];
    if (levels.empty() || cluster.member != levels.back().member) {
      levels.push_back(
          {{{object.members[cluster.member].mesh, {}, {}, {}}, level.object, level.depth, {}},
           cluster.member,
           {}});
    }
    PagePart& part = levels.back().part;
    part.meshlets.meshlets.add(level.meshlets.vertices(m), level.meshlets.corners(m));
    part.links.push_back({cluster.group, cluster.source});
  }
  for (MeshLevel& one : levels) {
    MeshletPatch& own = one.part.meshlets;
    own.patch = object.members.size() == 1
                    ? std::move(level.patch)
                    : lod::narrow(level.patch, object.members[one.member].layout,
                                  own.meshlets.vertex_indices);
    for (const glm::vec3& p : own.patch.positions) one.box.add(p);
  }
  return levels;
}

}  // namespace

Pages encodeLevels(lod::Hierarchy hierarchy, std::span<const lod::Object> objects,
                   std::span<MeshPlan> plans, const BakeOptions& options) {
  std::vector<std::vector<MeshLevel>> split(hierarchy.patches.size());
  parallelFor(split.size(), [&](size_t p) {
    const lod::Object& object = objects[hierarchy.patches[p].object];
    split[p] = splitByMesh(std::move(hierarchy.patches[p]), object);
  });
  std::vector<MeshLevel> levels = flatten(std::move(split));
  for (MeshLevel& level : levels) {
    MbMesh& mesh = plans[level.part.meshlets.mesh].record;
    level.box.add({toVec(mesh.box_min), toVec(mesh.box_max)});
    mesh.box_min = toFloat3(level.box.low);
    mesh.box_max = toFloat3(level.box.high);
    format::deriveGrids(mesh);
  }
  std::vector<PagePart> parts(levels.size());
  parallelFor(levels.size(), [&](size_t i) {
    parts[i] = std::move(levels[i].part);
    addBounds(parts[i].meshlets, plans[parts[i].meshlets.mesh]);
  });
  std::vector<format::GroupRow> groups;
  groups.reserve(hierarchy.groups.size());
  for (const lod::Group& group : hierarchy.groups) {
    groups.push_back(
        {toFloat3(group.sphere.center), group.sphere.radius, group.error, group.level, 0});
  }
  return encodeInSlots(std::move(parts), groups, plans, options);
}

}  // namespace meshbake
