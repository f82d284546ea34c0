#pragma once

#include <optional>
#include <span>
#include <vector>

#include "quantize/topology.hpp"
#include "quantize/triangle_index.hpp"

namespace meshbake {

/// The hashPosition() of each corner of the triangles that lie so close along another surface that
/// rounding would spoil their gap. Nothing if the scene is so crowded that the search would take
/// more than linear time. `grid_ids` is from findGridIds(), and `steps` has one per mesh.
std::optional<std::vector<uint64_t>> findCloseLayers(const Scene& scene, const Survey& survey,
                                                     std::span<const Topology> topologies,
                                                     const TriangleIndex& index,
                                                     std::span<const uint32_t> grid_ids,
                                                     std::span<const float> steps);

}  // namespace meshbake
