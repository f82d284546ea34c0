#pragma once

#include "format/walker.hpp"
#include "reader/streams.hpp"

namespace meshbake::reader {

/// The meshlet arrays of the page being decoded, and how much of them is filled.
struct PageTopology {
  MbMeshletDesc* meshlets;
  uint16_t* vertex_indices;  ///< With room for kTopologySlack more than the page has.
  uint8_t* triangles;        ///< Likewise.
  MbCounts filled;
};
inline constexpr size_t kTopologySlack = 3 * format::kMaxMeshletSize + 4;

struct TopologyMemory {
  format::WalkerMemory walker;
  uint32_t* marks;    ///< Per vertex.
  uint16_t* corners;  ///< Three per triangle.
};

/// Appends a segment's meshlets to `out`. Returns false if they break a rule or a stated count.
bool readTopology(const MbInfo& info, const MbSegment& segment, bool seams, Streams& streams,
                  const TopologyMemory& memory, PageTopology& out,
                  format::Connectivity& connectivity);

}  // namespace meshbake::reader
