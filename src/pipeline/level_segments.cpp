#include "pipeline/level_segments.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"
#include "cull/bounds.hpp"
#include "lod/regroup.hpp"

namespace meshbake {
namespace {

/// The stored meshlets that one mesh has in a patch, group by group.
struct MeshLevel {
  MeshletPatch part;
  std::vector<lod::Cluster> clusters;
  uint32_t depth;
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
  for (size_t i = 0; i < order.size(); ++i) {
    const lod::Cluster& cluster = level.clusters[order[i]];
    if (i == 0 || cluster.member != level.clusters[order[i - 1]].member) {
      levels.push_back({{object.members[cluster.member].mesh, {}, {}, {}}, {}, level.depth, {}});
    }
    levels.back().part.meshlets.add(level.meshlets.vertices(order[i]),
                                    level.meshlets.corners(order[i]));
    levels.back().clusters.push_back(cluster);
  }
  for (MeshLevel& one : levels) {
    one.part.patch = object.members.size() == 1
                         ? std::move(level.patch)
                         : lod::narrow(level.patch, object.members[one.clusters[0].member].layout,
                                       one.part.meshlets.vertex_indices);
    for (const glm::vec3& p : one.part.patch.positions) one.box.add(p);
  }
  return levels;
}

/// A segment holds whole groups.
std::vector<Segment> encode(MeshLevel level, std::span<const lod::Group> groups,
                            const MeshPlan& plan, const BakeOptions& options) {
  addBounds(level.part, plan);
  Array<uint32_t> all(level.clusters.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Segment> segments;
  for (std::span rest(all); !rest.empty();) {
    size_t count = segmentCapacity(level.part, rest);
    while (count < rest.size() &&
           level.clusters[rest[count]].group == level.clusters[rest[count - 1]].group)
      --count;
    Segment& segment =
        segments.emplace_back(encodeSegment(level.part, rest.first(count), plan, options));
    segment.depth = level.depth;
    for (const uint32_t m : rest.first(count)) {
      const lod::Cluster& cluster = level.clusters[m];
      if (segment.group_ids.empty() || segment.group_ids.back() != cluster.group) {
        const lod::Group& group = groups[cluster.group];
        segment.group_ids.push_back(cluster.group);
        segment.groups.push_back(
            {toFloat3(group.sphere.center), group.sphere.radius, group.error, group.level, 0});
      }
      ++segment.groups.back().meshlet_count;
      segment.sources.push_back(cluster.source);
    }
    rest = rest.subspan(count);
  }
  return segments;
}

}  // namespace

std::vector<Segment> encodeLevels(lod::Hierarchy hierarchy, std::span<const lod::Object> objects,
                                  std::span<MeshPlan> plans, const BakeOptions& options) {
  std::vector<std::vector<MeshLevel>> split(hierarchy.patches.size());
  parallelFor(split.size(), [&](size_t p) {
    const lod::Object& object = objects[hierarchy.patches[p].object];
    split[p] = splitByMesh(std::move(hierarchy.patches[p]), object);
  });
  std::vector<MeshLevel> levels = flatten(std::move(split));
  for (MeshLevel& level : levels) {
    MbMesh& mesh = plans[level.part.mesh].record;
    level.box.add({toVec(mesh.box_min), toVec(mesh.box_max)});
    mesh.box_min = toFloat3(level.box.low);
    mesh.box_max = toFloat3(level.box.high);
  }
  for (MeshPlan& plan : plans) format::deriveGrids(plan.record);
  std::vector<std::vector<Segment>> segments(levels.size());
  parallelFor(levels.size(), [&](size_t i) {
    const MeshPlan& plan = plans[levels[i].part.mesh];
    segments[i] = encode(std::move(levels[i]), hierarchy.groups, plan, options);
  });
  return flatten(std::move(segments));
}

}  // namespace meshbake
