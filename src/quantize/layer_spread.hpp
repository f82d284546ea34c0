#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "quantize/triangle_index.hpp"

namespace meshbake {

/// What a search may do, counted in tests of a box, of a few nanoseconds each. Whether the sum
/// passes the allowance does not depend on the order of its terms.
struct LayerWork {
  uint64_t allowance;
  std::atomic<uint64_t> done = 0;

  [[nodiscard]] bool isSpent() const { return done > allowance; }
};

struct LayerSpread {
  /// The hashPosition() of each corner of the triangles whose gap rounding would spoil.
  std::vector<uint64_t> exact;
  std::vector<Probe> further;  ///< Those that it made beside the first.
};

/// Finds the layers of a part at the probes, and follows each to its ends. `grid_ids` and `steps`
/// are the whole scene's. It stops short once the work is spent.
LayerSpread spreadLayers(const ScenePart& part, const TriangleIndex& index,
                         std::span<const uint32_t> grid_ids, std::span<const float> steps,
                         std::vector<Probe> probes, LayerWork& work);

}  // namespace meshbake
