#pragma once

#include <functional>
#include <vector>

#include "base/owner_table.hpp"
#include "pack/segment.hpp"

namespace meshbake {

struct LodInput {
  std::vector<MeshletPatch> parts;  ///< Level 0, ordered by mesh.
  std::span<const MeshPlan> plans;
  const HashSet& contacts;  ///< The contactKey() of each position at which a mesh meets another.
};

inline uint64_t contactKey(uint32_t scene_mesh, uint64_t position_hash) {
  return mixHash(position_hash, scene_mesh);
}

/// Builds and encodes every level. `advance` is told the triangles of each part that is done.
std::vector<Segment> buildLevels(LodInput input, const BakeOptions& options,
                                 const std::function<void(uint64_t)>& advance);

}  // namespace meshbake
