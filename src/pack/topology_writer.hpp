#pragma once

#include "format/walker.hpp"
#include "mesh/meshlets.hpp"
#include "mesh/patch.hpp"
#include "pack/stream_writer.hpp"

namespace meshbake {

/// In the classic layout, but with vertices that count from 1.
struct WrittenMeshlets {
  Array<MeshletDesc> descs;
  Array<uint16_t> vertex_indices;
  Array<uint8_t> corners;
};

/// A segment as a reader will rebuild it. Its vertices are in order of first use, which is the
/// order in which a GPU fetches them.
struct WrittenTopology {
  Array<format::Links> vertex_links, point_links;
  Array<uint16_t> corners;
  Array<uint32_t> patch_vertices;  ///< Per vertex of the segment, from 1.
  format::Connectivity connectivity;
  WrittenMeshlets meshlets;
};

/// All but the vertices.
MbCounts countMeshlets(const Meshlets& meshlets, std::span<const uint32_t> chosen);

/// Writes the triangles of the meshlets `chosen`, which use at most kMaxSegmentVertices vertices.
/// Corners may be rotated; triangles are reordered within a meshlet unless `keep_order`.
WrittenTopology writeTopology(const Patch& patch, const Meshlets& meshlets,
                              std::span<const uint32_t> chosen, bool keep_order,
                              StreamWriters& streams);

}  // namespace meshbake
