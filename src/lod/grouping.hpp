#pragma once

#include <vector>

#include "lod/hierarchy.hpp"

namespace meshbake::lod {

using MeshletList = std::vector<uint32_t>;

/// Splits a patch's meshlets into groups of about `size` that share many points.
std::vector<MeshletList> groupMeshlets(const LevelPatch& level, size_t size);

}  // namespace meshbake::lod
