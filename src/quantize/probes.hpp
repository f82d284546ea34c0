#pragma once

#include <span>
#include <vector>

#include "quantize/topology.hpp"
#include "quantize/triangle_index.hpp"

namespace meshbake {

/// Where the search for layers begins, as docs/precision.md lists it. Looking at every triangle
/// would take as long as the rest of a bake. `survey` is the whole scene's, and `steps` has one
/// per mesh of the part.
std::vector<Probe> chooseProbes(const ScenePart& part, const Survey& survey,
                                const TriangleIndex& index, std::span<const Topology> topologies,
                                std::span<const float> steps);

}  // namespace meshbake
