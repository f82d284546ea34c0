#pragma once

#include <span>

#include "mesh/meshlet_patch.hpp"
#include "pack/directory_writer.hpp"

namespace meshbake {

/// Adds the materials, nodes, skins and instances, and the names of these and of the meshes.
/// `matrix_ids` is from findMatrixIds().
void addScene(Directory& directory, const Scene& scene, std::span<const MeshPlan> plans,
              std::span<const uint32_t> matrix_ids);

}  // namespace meshbake
