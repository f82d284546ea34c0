#pragma once

// The steps of the grow strategy, and what passes between them.

#include <vector>

#include "base/float4.hpp"
#include "format/format.hpp"
#include "partition/partition.hpp"

namespace meshbake {

struct Surface {
  std::span<const uint32_t> indices;
  Array<Float4> positions;  ///< Moved and scaled to a size at which products stay finite.
  Array<Float4>
      normals;  ///< Per triangle: of unit length, or zero, as all are if cones do not count.

  [[nodiscard]] std::span<const uint32_t, 3> corners(uint32_t triangle) const {
    return indices.subspan(size_t{3} * triangle).first<3>();
  }
};

/// Sets of triangles that each keep the limits of a meshlet.
struct Clusters {
  struct Run {
    uint32_t begin, count;
    uint32_t vertices;  ///< No fewer than it has.
  };
  Array<uint32_t> triangles;
  std::vector<Run> runs;

  [[nodiscard]] std::span<uint32_t> of(const Run& run) {
    return {triangles.data() + run.begin, run.count};
  }
};

/// A cluster for each connected piece that fits one.
struct Islands {
  Clusters clusters;     ///< Its other triangles follow those of its runs, in ascending order.
  uint32_t covered = 0;  ///< How many triangles the runs have.
};
Islands findIslands(const Surface& surface, const PartitionOptions& options);

/// Grows clusters of the other triangles over shared vertices, until each is full or has nowhere to
/// go. `start`, from 0 to below 1, is the place among those of the first to take.
Clusters growClusters(const Surface& surface, Islands islands, const PartitionOptions& options,
                      double start);

/// Makes a cluster of its own of each triangle that spoils a cone.
void evictStrays(const Surface& surface, Clusters& clusters, const PartitionOptions& options);

/// Fills the clusters that have room with others that are near and face the same way.
Clusters mergeClusters(const Surface& surface, Clusters clusters, const PartitionOptions& options);

/// Trades triangles between neighbours, for fewer meshlets and vertices and for narrower cones.
Clusters refineClusters(const Surface& surface, Clusters clusters, const PartitionOptions& options);

}  // namespace meshbake
