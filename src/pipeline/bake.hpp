#pragma once

#include "meshbake/bake.hpp"
#include "partition/partition.hpp"

namespace meshbake {

using Partitioner = Meshlets (*)(std::span<const uint32_t> indices,
                                 std::span<const glm::vec3> positions, const PartitionOptions&);

/// bake() with another partitioner in place of partition(), for comparisons.
BakeResult bakeWith(Partitioner partitioner, const Scene& scene, const BakeOptions& options,
                    const Progress& progress = {});

}  // namespace meshbake
