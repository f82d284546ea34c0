#pragma once

#include <vector>

#include "mesh/meshlet_patch.hpp"

namespace meshbake {

struct Group {
  std::vector<uint32_t> meshlets;
  std::vector<uint32_t> points;  ///< One vertex for each point, those of the border first.
  /// How many end an edge with a triangle on one side only, or lie on a two-sided sheet.
  size_t border_count = 0;
};

/// Splits a part's meshlets into groups of about `size` that share many vertices.
std::vector<Group> groupMeshlets(const MeshletPatch& part, size_t size);

}  // namespace meshbake
