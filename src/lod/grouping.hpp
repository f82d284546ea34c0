#pragma once

#include <vector>

#include "pack/batch.hpp"

namespace meshbake {

struct Group {
  std::vector<uint32_t> meshlets;
  /// One vertex for each point on the edges that have a triangle on one side only.
  std::vector<uint32_t> border;
};

/// Splits a batch's meshlets into groups of about `size` that share many vertices.
std::vector<Group> groupMeshlets(const Batch& batch, size_t size);

}  // namespace meshbake
