// What a renderer asks of a pack each frame: LOD selection, pages to load, cluster draws.

#include "reader/select.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "reader/pack.hpp"

using meshbake::reader::matters;
using meshbake::reader::visitGroups;

// All is nearer than this `near`, and the product of the two is exactly the limit.
MbView mbOrthographicView(float limit, const float* planes, uint32_t plane_count) {
  return {{0, 0, 0}, 0x1p64F, limit * 0x1p-64F, planes, plane_count};
}

void mbGpuHierarchy(const MbPack* pack, MbGroupRecord* groups, MbNode* nodes) {
  const MbInfo& info = pack->info;
  const auto finite = [](float error) {
    return std::min(error, std::numeric_limits<float>::max());
  };
  for (uint32_t i = 0; i < info.group_count; ++i) {
    const MbGroup& g = info.groups[i];
    groups[i] = {g.center,
                 g.radius,
                 finite(g.error),
                 g.page,
                 info.groups[info.group_leads[i]].page,
                 g.first_meshlet | std::min<uint32_t>(g.meshlet_count, UINT16_MAX) << 16};
  }
  for (uint32_t i = 0; i < info.node_count; ++i) {
    MbNode node = info.nodes[i];
    node.error = finite(node.error);
    nodes[i] = node;
  }
}

uint32_t mbSelectGroups(const MbPack* pack, uint32_t mesh, const MbView* view, uint32_t* groups,
                        uint32_t capacity) {
  uint32_t count = 0;
  visitGroups(pack->info, pack->info.meshes[mesh].root_node, *view, [&](uint32_t group) {
    if (count < capacity) groups[count] = group;
    ++count;
  });
  return count;
}

uint32_t mbSelectInstances(const MbPack* pack, const MbView* view, const uint8_t* loaded,
                           uint32_t* instances, uint32_t capacity) {
  const MbInfo& info = pack->info;
  uint32_t count = 0;
  const auto add = [&](uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; ++i, ++count) {
      if (count < capacity) instances[count] = info.cell_count == 0 ? i : info.cell_members[i];
    }
  };
  uint32_t end = 0;
  for (const MbCell& cell : std::span(info.cells, info.cell_count)) {
    const MbGroup& group = info.groups[cell.group];
    end = cell.first_member + cell.member_count;
    if (matters(group, *view) && (loaded == nullptr || loaded[group.page] != 0))
      add(cell.first_member, end);
  }
  add(end, info.instance_count);
  return count;
}

void mbMarkPages(const MbPack* pack, uint32_t mesh, const MbView* view, uint8_t* needed) {
  const MbInfo& info = pack->info;
  constexpr uint8_t kPending = 2;
  uint32_t pending = 0;
  uint32_t end = 0;
  const auto mark = [&](uint32_t page) {
    if (needed[page] != 0) return;
    needed[page] = kPending;
    ++pending;
    if (page >= end) end = page + 1;
  };
  const MbMesh& m = info.meshes[mesh];
  if (m.root_node == MB_NONE) {
    for (const uint32_t ref : std::span(info.segment_refs + m.first_segment_ref, m.segment_count)) {
      mark(info.segments[ref].page);
    }
  }
  visitGroups(info, m.root_node, *view,
              [&](uint32_t group) { mark(info.groups[info.group_leads[group]].page); });

  // A page depends only on earlier ones, so one sweep toward the front closes the set.
  for (uint32_t page = end; pending > 0 && page-- > 0;) {
    if (needed[page] != kPending) continue;
    needed[page] = 1;
    --pending;
    const MbPage& p = info.pages[page];
    for (uint32_t i = 0; i < p.dependency_count; ++i)
      mark(info.dependencies[p.first_dependency + i]);
  }
}

void mbClusterDraws(const MbMeshletDesc* meshlets, uint32_t count, uint32_t first_index,
                    uint32_t first_cluster, MbIndexedDraw* indexed, MbDraw* plain) {
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t index_count = 3 * meshlets[i].primCount;
    if (indexed != nullptr) indexed[i] = {index_count, 1, first_index, 0, first_cluster + i};
    if (plain != nullptr) plain[i] = {index_count, 1, first_index, first_cluster + i};
    first_index += index_count;
  }
}
