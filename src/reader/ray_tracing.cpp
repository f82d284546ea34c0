#include "meshbake/ray_tracing.h"

#include <limits>
#include <span>

#include "format/format.hpp"
#include "reader/pack.hpp"
#include "reader/select.hpp"

namespace meshbake::reader {
namespace {

using format::kMaxMeshletSize;

/// So that an origin fits a word. A list's vertices and triangles then fit one too.
constexpr uint32_t kMaxListed = UINT32_MAX / kMaxMeshletSize;

class MeshletList {
 public:
  MeshletList(const MbInfo& info, const uint32_t* const* pages, std::span<MbRayMeshlet> out)
      : info_(info), pages_(pages), out_(out) {}

  [[nodiscard]] MbRayCounts counts() const { return counts_; }
  [[nodiscard]] bool whole() const { return whole_; }

  void addSegment(const MbSegment& segment) {
    addRun(segment, [](uint32_t /*meshlet*/) { return true; });
  }

  /// For a group whose error shows.
  void addGroup(uint32_t index, const MbView& view) {
    const MbGroup& group = info_.groups[index];
    // What is not loaded is replaced, unless it is a root.
    if (!isLoaded(index) && group.error <= std::numeric_limits<float>::max()) return;
    addRun(group, [&](uint32_t meshlet) {
      const uint32_t source = mbPackedLod(pages_[group.page], 0, meshlet).source;
      return source == MB_NONE || !isLoaded(source) || !errorShows(info_.groups[source], view);
    });
  }

 private:
  [[nodiscard]] bool isLoaded(uint32_t group) const {
    return pages_[info_.groups[info_.group_leads[group]].page] != nullptr;
  }

  /// Of an MbSegment or an MbGroup.
  template <class Run, class Wanted>
  void addRun(const Run& run, const Wanted& wanted) {
    const uint32_t* words = pages_[run.page];
    whole_ = whole_ && words != nullptr;
    const auto first_id = static_cast<uint32_t>(info_.pages[run.page].before.meshlets);
    for (uint32_t m = run.first_meshlet; whole_ && m < run.first_meshlet + run.meshlet_count; ++m) {
      if (!wanted(m)) continue;
      const MbPackedMeshlet meshlet = mbPackedMeshlet(words, 0, m);
      if (counts_.meshlets < out_.size()) {
        out_[counts_.meshlets] = {run.mesh,          run.page,         m,
                                  first_id + m,      counts_.vertices, meshlet.vertexCount,
                                  counts_.triangles, meshlet.primCount};
      }
      counts_.vertices += meshlet.vertexCount;
      counts_.triangles += meshlet.primCount;
      whole_ = ++counts_.meshlets <= kMaxListed;
    }
  }

  const MbInfo& info_;
  const uint32_t* const* pages_;
  std::span<MbRayMeshlet> out_;
  MbRayCounts counts_ = {};
  bool whole_ = true;
};

void writeTriangles(const uint32_t* words, const MbPackedMeshlet& meshlet,
                    const MbRayMeshlet& entry, uint32_t place, const MbRayBuffers& to) {
  for (uint32_t t = 0; t < meshlet.primCount; ++t) {
    const MbUint3 triangle = mbPackedTriangle(words, meshlet, t);
    const size_t primitive = size_t{entry.first_triangle} + t;
    size_t at = 3 * primitive;
    for (const uint32_t corner : {triangle.x, triangle.y, triangle.z}) {
      if (to.indices != nullptr) to.indices[at] = entry.first_vertex + corner;
      if (to.corners != nullptr) to.corners[at] = static_cast<uint8_t>(corner);
      ++at;
    }
    if (to.origins != nullptr) to.origins[primitive] = place * kMaxMeshletSize + t;
  }
}

}  // namespace
}  // namespace meshbake::reader

MbResult mbListCut(const MbPack* pack, uint32_t mesh, const MbView* view,
                   const uint32_t* const* pages, MbRayMeshlet* meshlets, uint32_t capacity,
                   MbRayCounts* counts) {
  using namespace meshbake::reader;
  const MbInfo& info = pack->info;
  *counts = {};
  if (mesh >= info.mesh_count) return MB_ERROR_ARGUMENT;
  const MbMesh& m = info.meshes[mesh];
  MeshletList list(info, pages, {meshlets, capacity});
  if (m.root_node == MB_NONE) {
    for (const uint32_t ref : std::span(info.segment_refs + m.first_segment_ref, m.segment_count))
      list.addSegment(info.segments[ref]);
  }
  // Even an error of 0 is above a negative limit.
  const MbView cut = view != nullptr ? *view : mbOrthographicView(-1, nullptr, 0);
  visitGroups(info, m.root_node, cut, [&](uint32_t group) { list.addGroup(group, cut); });
  if (!list.whole()) return MB_ERROR_ARGUMENT;
  *counts = list.counts();
  return MB_OK;
}

MbRayCounts mbListPage(const MbPack* pack, uint32_t page, const uint32_t* const* pages,
                       MbRayMeshlet* meshlets) {
  const MbInfo& info = pack->info;
  const MbPage& p = info.pages[page];
  meshbake::reader::MeshletList list(info, pages,
                                     {meshlets, static_cast<size_t>(p.counts.meshlets)});
  for (const MbSegment& segment : std::span(info.segments + p.first_segment, p.segment_count))
    list.addSegment(segment);
  return list.counts();
}

void mbWriteRayInput(const MbPack* pack, const uint32_t* const* pages, const MbRayMeshlet* meshlets,
                     uint32_t count, const MbRayBuffers* buffers) {
  const MbRayBuffers to = *buffers;
  for (uint32_t place = 0; place < count; ++place) {
    const MbRayMeshlet entry = meshlets[place];
    const uint32_t* words = pages[entry.page];
    const MbPackedMeshlet meshlet = mbPackedMeshlet(words, 0, entry.meshlet);
    meshbake::reader::writeTriangles(words, meshlet, entry, place, to);
    if (to.positions == nullptr) continue;
    const MbPackedAttribute positions = mbPackedAttribute(words, meshlet, 0);
    const float step = pack->info.meshes[entry.mesh].position_step;
    float* out = to.positions + size_t{3} * entry.first_vertex;
    for (uint32_t v = 0; v < meshlet.vertexCount; ++v) {
      const MbFloat3 position = mbPackedPosition(words, positions, v, step);
      for (const float coordinate : {position.x, position.y, position.z}) *out++ = coordinate;
    }
  }
}

MbClusterInfo mbClusterInfo(const MbRayMeshlet* meshlet, uint64_t positions, uint64_t corners,
                            uint32_t geometry_flags) {
  static_assert(sizeof(MbClusterInfo) == 64);
  // From the lowest: 9 bits of triangles, 9 of vertices, 6 of truncation, and 4 for each of two
  // types of index. That of the micromaps must be valid, though there are none.
  constexpr uint32_t kByteIndices = 1;
  MbClusterInfo info = {};
  info.cluster_id = meshlet->id;
  info.counts_and_types = meshlet->triangle_count | meshlet->vertex_count << 9 |
                          kByteIndices << 24 | kByteIndices << 28;
  info.geometry_index_and_flags = geometry_flags << 29;
  info.index_stride = sizeof(uint8_t);
  info.vertex_stride = sizeof(MbFloat3);
  info.index_address = corners + uint64_t{3} * meshlet->first_triangle;
  info.vertex_address = positions + uint64_t{sizeof(MbFloat3)} * meshlet->first_vertex;
  return info;
}
