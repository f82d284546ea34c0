#pragma once

#include "verify/tour.hpp"

namespace meshbake {

/// The largest distances that were found, each over the error that was claimed there.
struct ErrorRatios {
  double to_source = 0;    ///< From a coarse level to level 0, with materials and textures.
  double from_source = 0;  ///< From level 0 to a cut.
};

/// Samples each triangle on a grid of up to `density` steps along an edge, and reports ratios above
/// 1. Those below `least` are not told apart.
ErrorRatios measureLodErrors(Checks& checks, uint32_t density, double least);

/// The same at the density of verify(), for a pack that need not fit in memory. `needs` is as for
/// Tour::visit(), and `source_triangles` has each mesh's of level 0.
void checkLodErrors(const Tour& tour, std::span<const uint64_t> needs, const Objects& objects,
                    std::span<const uint64_t> source_triangles);

/// About what that takes for a mesh, beside the decoded arrays.
uint64_t lodErrorBytes(const DecodedSize& mesh);

}  // namespace meshbake
