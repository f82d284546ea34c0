#include "preview/hierarchy.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "base/geometry.hpp"
#include "base/matrix.hpp"

namespace meshbake::preview {
namespace {

constexpr float kAlwaysShows = std::numeric_limits<float>::max();

/// Morph targets leave the boxes of a mesh and of its segments, so nothing may cull by those then.
MbSphere restSphere(const MbMesh& mesh, MbFloat3 low, MbFloat3 high) {
  return (mesh.flags & MB_MESH_MORPHED) != 0 ? kEverywhere : sphereAround(low, high);
}

/// Returns the mesh of each group.
std::vector<uint32_t> addSegments(const MbInfo& info, Hierarchy& out) {
  constexpr uint32_t kGroupMeshlets = 256;  // One lane of a GPU lists their runs.
  std::vector<uint32_t> meshes;
  for (uint32_t index = 0; index < info.mesh_count; ++index) {
    const MbMesh& mesh = info.meshes[index];
    const auto first = static_cast<uint32_t>(out.groups.size());
    for (const uint32_t ref :
         std::span(info.segment_refs + mesh.first_segment_ref, mesh.segment_count)) {
      const MbSegment& it = info.segments[ref];
      const auto [center, radius] = restSphere(mesh, it.box_min, it.box_max);
      for (uint32_t done = 0; done < it.meshlet_count; done += kGroupMeshlets) {
        const uint32_t count = std::min(it.meshlet_count - done, kGroupMeshlets);
        out.groups.push_back({center, radius, kAlwaysShows, it.page, it.page,
                              (it.first_meshlet + done) | count << 16});
        meshes.push_back(index);
      }
    }
    const auto [center, radius] = restSphere(mesh, mesh.box_min, mesh.box_max);
    out.trees[index].root_node = index;
    out.nodes.push_back(
        {center, radius, kAlwaysShows, first, static_cast<uint32_t>(out.groups.size()) - first, 1});
  }
  return meshes;
}

/// Likewise.
std::vector<uint32_t> addLevels(const Pack& pack, Hierarchy& out) {
  const MbInfo& info = pack.info();
  out.groups.resize(info.group_count);
  out.nodes.resize(info.node_count);
  mbGpuHierarchy(pack.get(), out.groups.data(), out.nodes.data());
  for (uint32_t i = 0; i < info.mesh_count; ++i) out.trees[i].root_node = info.meshes[i].root_node;
  std::vector<uint32_t> meshes;
  for (const MbGroup& group : pack.groups()) meshes.push_back(group.mesh);
  return meshes;
}

uint32_t depthOf(std::span<const MbNode> nodes, std::span<const Hierarchy::Tree> trees) {
  std::vector<uint32_t> heights(nodes.size(), 1);
  for (size_t i = nodes.size(); i-- > 0;) {  // Children come after their parents.
    for (uint32_t child = 0; nodes[i].is_leaf == 0 && child < nodes[i].child_count; ++child) {
      heights[i] = std::max(heights[i], heights[nodes[i].first_child + child] + 1);
    }
  }
  uint32_t depth = 0;
  for (const Hierarchy::Tree& tree : trees) {
    if (tree.root_node != MB_NONE) depth = std::max(depth, heights[tree.root_node]);
  }
  return depth;
}

}  // namespace

MbSphere sphereAround(MbFloat3 low, MbFloat3 high) {
  constexpr double kRounding = 1.0001;
  const WideBox box{toVec(low), toVec(high)};
  const glm::vec3 center = box.center();
  const double radius = length(max(box.high - glm::dvec3(center), glm::dvec3(center) - box.low));
  return {{center.x, center.y, center.z}, static_cast<float>(radius * kRounding)};
}

Hierarchy::Hierarchy(const Pack& pack) : trees(pack.info().mesh_count) {
  const MbInfo& info = pack.info();
  const bool has_lod = (info.flags & MB_PACK_LOD) != 0;
  const std::vector<uint32_t> meshes = has_lod ? addLevels(pack, *this) : addSegments(info, *this);
  depth = depthOf(nodes, trees);

  for (uint32_t i = 0; i < groups.size(); ++i) {
    Tree& tree = trees[meshes[i]];
    const uint64_t id = info.pages[groups[i].page].before.meshlets + firstMeshletOf(groups[i]);
    group_facts.push_back(
        {tree.meshlets, static_cast<uint32_t>(id), has_lod ? info.groups[i].level : 0});
    if (meshletCountOf(groups[i]) == 0) continue;
    tree.meshlets += meshletCountOf(groups[i]);
    tree.group_count += 1;
    mesh_groups.push_back(i);
  }
  std::ranges::stable_sort(mesh_groups, {}, [&](uint32_t group) { return meshes[group]; });
  for (size_t i = 1; i < trees.size(); ++i) {
    trees[i].first_group = trees[i - 1].first_group + trees[i - 1].group_count;
  }
}

}  // namespace meshbake::preview
