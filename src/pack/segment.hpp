#pragma once

#include <vector>

#include "format/format.hpp"
#include "mesh/meshlet_patch.hpp"
#include "meshbake/bake.hpp"
#include "pack/joint_bounds.hpp"

namespace meshbake {

/// A segment in the order in which a reader has it, with vertices numbered from 0.
struct SegmentArrays {
  Meshlets meshlets;
  Array<MbCullRecord> cull;
  Array<glm::vec3> positions;
  Array<int32_t> words;  ///< As in Patch.
};

/// Some meshlets of one mesh and their vertices: as streams that are not yet compressed, or for
/// Compression::kNone as arrays.
struct Segment {
  uint32_t mesh = 0;
  MbCounts counts = {};
  Box box;
  std::vector<bool> compact;  ///< Per attribute, whether its values fit MB_FORMAT_COMPACT.
  Array<uint8_t> bytes;
  std::array<uint32_t, format::kStreamCount + 1> starts = {};
  SegmentArrays arrays;
  SegmentJoints joints;
  uint32_t needs = 0;  ///< Of format::Need.

  // With BakeOptions::triangle_ids, in the order in which a reader has them.
  Array<uint32_t> triangle_counts;  ///< Per meshlet.
  Array<uint64_t> triangle_keys;
  Array<uint32_t> triangle_ids;

  // With LOD. Groups are known by their place in lod::Hierarchy.
  uint32_t depth = 0;  ///< How many rounds of simplification of its mesh came after it.
  std::vector<format::GroupRow> groups;
  std::vector<uint32_t> group_ids;  ///< Per row. Meshes of one object each have a row for a group.
  std::vector<uint32_t> sources;    ///< Per meshlet, a group or MB_NONE.

  [[nodiscard]] std::span<const uint8_t> stream(uint32_t i) const {
    return {bytes.data() + starts[i], bytes.data() + starts[i + 1]};
  }
};

/// How many of the meshlets `chosen`, from the first, fit in one segment.
size_t segmentCapacity(const MeshletPatch& part, std::span<const uint32_t> chosen);

/// `chosen` must fit.
Segment encodeSegment(const MeshletPatch& part, std::span<const uint32_t> chosen,
                      const MeshPlan& plan, const BakeOptions& options);

}  // namespace meshbake
