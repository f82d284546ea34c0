#pragma once

// Decides which meshlets go into which page.

#include <span>
#include <vector>

#include "pack/pages.hpp"

namespace meshbake {

/// The pack's MB_PACK_* flags.
uint32_t packFlags(const BakeOptions& options);

/// Whether pages are to fill slots of one size, which takes encodeInSlots().
bool fillsSlots(const BakeOptions& options);

/// Gathers segments into pages of about a chunk. A mesh's are in spatial order.
Pages gatherSegments(std::vector<Segment> segments, std::span<const MeshPlan> plans);

/// Meshlets with their bounds, and with LOD their place in the hierarchy.
struct PagePart {
  MeshletPatch meshlets;
  uint32_t object = 0;
  uint32_t depth = 0;  ///< How many rounds of simplification of its object came after it.
  /// Per meshlet, as IDs of groups, or empty without LOD. A group's meshlets follow each other.
  std::vector<MbMeshletLod> links;
};

/// Cuts the parts where pages are full, and encodes them. A mesh's parts of one depth are in
/// spatial order; `groups` is by ID. Throws Error if a meshlet exceeds the page size that the
/// options set.
Pages encodeInSlots(std::vector<PagePart> parts, std::span<const format::GroupRow> groups,
                    std::span<const MeshPlan> plans, const BakeOptions& options);

/// In the packed layout.
uint64_t packedBytes(std::span<const Segment> page, std::span<const MeshPlan> plans,
                     uint32_t flags);

}  // namespace meshbake
