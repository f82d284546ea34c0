// Build input for acceleration structures, from pages in the packed layout: a cut of a mesh for an
// ordinary one, or each meshlet for a cluster one. See docs/ray-tracing.md.
//
// `pages` has a pointer for each page of the pack: to what mbDecodePacked() wrote or
// mbCheckPacked() passed, or null if it is not loaded. Unlike the outputs, these are read, so they
// should not be in uncached memory. Nothing here allocates.

#ifndef MESHBAKE_RAY_TRACING_H
#define MESHBAKE_RAY_TRACING_H

// NOLINTBEGIN(modernize-*, performance-enum-size): this is a C header.
#include "meshbake/reader.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A meshlet in a list. Each has vertices of its own, which follow those of the one before.
typedef struct MbRayMeshlet {
  uint32_t mesh, page;
  uint32_t meshlet;  ///< Within the page.
  uint32_t id;       ///< Within the pack.
  uint32_t first_vertex, vertex_count;
  uint32_t first_triangle, triangle_count;
} MbRayMeshlet;

/// Those of a whole list.
typedef struct MbRayCounts {
  uint32_t meshlets, vertices, triangles;
} MbRayCounts;

/// Lists the meshlets of a mesh that make up its surface for a view, without cracks. For one error
/// everywhere, take mbOrthographicView(); a null view means full detail. The view's planes cull, so
/// give it none if rays may leave them. Where pages are not loaded, the cut is coarser.
/// It writes at most `capacity` meshlets, and counts all. The result is MB_ERROR_ARGUMENT if a page
/// is missing for which nothing coarser can stand, or if the cut has 2^24 meshlets or more.
MbResult mbListCut(const MbPack* pack, uint32_t mesh, const MbView* view,
                   const uint32_t* const* pages, MbRayMeshlet* meshlets, uint32_t capacity,
                   MbRayCounts* counts);

/// Lists all the meshlets of a loaded page, of every level: as many as MbPage::counts says.
MbRayCounts mbListPage(const MbPack* pack, uint32_t page, const uint32_t* const* pages,
                       MbRayMeshlet* meshlets);

/// Where a list's geometry goes. Each has room for the list's counts, or is null to skip it.
typedef struct MbRayBuffers {
  float* positions;   ///< Three per vertex, in mesh space. A shared point has the same bits in all.
  uint32_t* indices;  ///< Three per triangle, for an ordinary structure.
  /// One per triangle, the way back from a hit's primitive index: its meshlet's place in the list,
  /// times 256, plus its place in that meshlet.
  uint32_t* origins;
  uint8_t* corners;  ///< Three per triangle, counted within its meshlet, for a cluster structure.
} MbRayBuffers;

void mbWriteRayInput(const MbPack* pack, const uint32_t* const* pages, const MbRayMeshlet* meshlets,
                     uint32_t count, const MbRayBuffers* buffers);

/// VkClusterAccelerationStructureBuildTriangleClusterInfoNV, with whole words for its bit fields.
typedef struct MbClusterInfo {
  uint32_t cluster_id, cluster_flags;
  uint32_t counts_and_types;
  uint32_t geometry_index_and_flags;
  uint16_t index_stride, vertex_stride, geometry_stride, micromap_index_stride;
  uint64_t index_address, vertex_address;
  uint64_t geometry_address, micromap_address, micromap_index_address;
} MbClusterInfo;

/// The record that builds a meshlet's cluster, whose ID is MbRayMeshlet::id. It takes the device
/// addresses of the list's `positions` and `corners`, and the cluster's
/// VkClusterAccelerationStructureGeometryFlagsNV.
MbClusterInfo mbClusterInfo(const MbRayMeshlet* meshlet, uint64_t positions, uint64_t corners,
                            uint32_t geometry_flags);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size)

#endif
