#pragma once

#include "meshbake/bake.hpp"
#include "partition/partition.hpp"
#include "quantize/zones.hpp"

namespace meshbake {

using Partitioner = Meshlets (*)(std::span<const uint32_t> indices,
                                 std::span<const glm::vec3> positions, const PartitionOptions&);

/// What comparisons and tests vary.
struct BakeMethod {
  Partitioner partitioner = partition;
  uint64_t zone_weight = kZoneWeight;
};

/// An output that gathers the pieces in `pack`.
PackOutput appendingTo(Array<uint8_t>& pack);

BakeResult bakeWith(const BakeMethod& method, const Scene& scene, const BakeOptions& options,
                    const Progress& progress = {});

}  // namespace meshbake
