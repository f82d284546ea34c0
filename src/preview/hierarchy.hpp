#pragma once

#include <cstdint>
#include <vector>

#include "meshbake/reader.hpp"
#include "preview/shaders/shared.h"

namespace meshbake::preview {

/// The nodes and groups of a pack, as the renderers walk them. A pack without LOD gets groups that
/// always show, and one node over those of each mesh.
struct Hierarchy {
  struct Tree {
    uint32_t root_node = MB_NONE;
    uint32_t first_group = 0, group_count = 0;  ///< In `mesh_groups`.
    uint32_t meshlets = 0;
  };

  explicit Hierarchy(const Pack& pack);

  std::vector<MbNode> nodes;
  std::vector<MbGroupRecord> groups;
  std::vector<shared::GroupFacts> group_facts;
  std::vector<uint32_t> mesh_groups;  ///< As in shared::World.
  std::vector<Tree> trees;            ///< Per mesh.
  uint32_t depth = 0;                 ///< The most nodes from a root to a group.
};

/// Nothing culls this. Its square fits a float.
inline constexpr MbSphere kEverywhere = {{0, 0, 0}, 1e18F};

MbSphere sphereAround(MbFloat3 low, MbFloat3 high);

inline uint32_t firstMeshletOf(const MbGroupRecord& group) {
  return group.meshlets & 0xFFFF;
}
inline uint32_t meshletCountOf(const MbGroupRecord& group) {
  return group.meshlets >> 16;
}

}  // namespace meshbake::preview
