#pragma once

#include <vector>

#include "quantize/survey.hpp"

namespace meshbake {

/// Per instance, the first of its node's. In a scene without nodes, neighbouring instances with one
/// name and one matrix count as a node.
std::vector<uint32_t> firstOfNodes(const Scene& scene);

/// Per mesh, the first of those that a bake must have in memory with it. With `lod` these are all
/// that the same nodes place, or where they have over `most_triangles`, those that come near it.
std::vector<uint32_t> findUnits(const Scene& scene, const Survey& survey, bool lod,
                                uint64_t most_triangles);

}  // namespace meshbake
