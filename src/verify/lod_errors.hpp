#pragma once

#include "verify/checks.hpp"

namespace meshbake {

/// The largest distances that were found, each over the error that was claimed there.
struct ErrorRatios {
  double to_source = 0;    ///< From a coarse level to level 0, with materials and textures.
  double from_source = 0;  ///< From level 0 to a cut.
};

/// Samples each triangle on a grid of up to `density` steps along an edge, and reports ratios above
/// 1. Those below `least` are not told apart.
ErrorRatios measureLodErrors(Checks& checks, uint32_t density, double least);

}  // namespace meshbake
