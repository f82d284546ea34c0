#pragma once

#include <span>
#include <vector>

#include "quantize/topology.hpp"

namespace meshbake {

/// The hashPosition() of each vertex at which the model could meet a tile in another pack: those
/// of the open borders that run around it or end it, and of the flat sides that it is cut off by.
/// `matrix_ids` is from findMatrixIds(), and `steps` has one per mesh.
std::vector<std::vector<uint64_t>> findOutline(const Scene& scene, const Survey& survey,
                                               std::span<const Topology> topologies,
                                               std::span<const uint32_t> matrix_ids,
                                               std::span<const float> steps);

}  // namespace meshbake
