#pragma once

#include <span>
#include <vector>

#include "meshbake/scene.hpp"

namespace meshbake {

/// Per instance, a number that it shares with those that have the same matrix; numbered from 0 in
/// order of first use.
std::vector<uint32_t> findMatrixIds(const Scene& scene);

/// The same for the instances that have the same matrix and step, whose grids therefore line up.
/// `steps` has one per mesh.
std::vector<uint32_t> findGridIds(const Scene& scene, std::span<const uint32_t> matrix_ids,
                                  std::span<const float> steps);

}  // namespace meshbake
