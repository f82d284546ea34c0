#pragma once

#include <functional>
#include <vector>

#include "format/format.hpp"
#include "mesh/meshlet_patch.hpp"
#include "meshbake/bake.hpp"
#include "pack/joint_bounds.hpp"
#include "pack/topology_writer.hpp"

namespace meshbake {

/// A segment in the order in which a reader has it.
struct SegmentArrays {
  WrittenMeshlets meshlets;
  Array<MbCullRecord> cull;
  // For Compression::kNone.
  Array<glm::vec3> positions;
  Array<int32_t> words;  ///< As in Patch.
  // For Compression::kPacked. The records count bits from the start of the fields.
  Array<uint32_t> records, fields;
};

/// Some meshlets of one mesh and their vertices: as streams that are not yet compressed, or else as
/// arrays.
struct Segment {
  uint32_t mesh = 0;
  MbCounts counts = {};
  Box box;
  std::vector<bool> compact;  ///< Per attribute, whether its values fit MB_FORMAT_COMPACT.
  uint64_t field_words = 0;   ///< In the packed layout.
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

/// Calls `visit` for runs of the part's meshlets that each fit in one segment.
void forEachSegmentOf(const MeshletPatch& part,
                      const std::function<void(std::span<const uint32_t>)>& visit);

/// The meshlets `chosen` must fit.
Segment encodeSegment(const MeshletPatch& part, std::span<const uint32_t> chosen,
                      const MeshPlan& plan, const BakeOptions& options);

/// Finds only the segment's mesh and what is compact, and adds the bits of each meshlet's fields in
/// the packed layout to `meshlet_bits`.
Segment measureSegment(const MeshletPatch& part, std::span<const uint32_t> chosen,
                       const MeshPlan& plan, const BakeOptions& options, uint32_t* meshlet_bits);

}  // namespace meshbake
