#pragma once

// The memory that a bake takes, as estimated before it begins.

#include <span>

#include "meshbake/bake.hpp"

namespace meshbake {

/// To bake one mesh, with its arrays.
uint64_t meshBytes(const SourceSize& size, const BakeOptions& options);

/// To bake some meshes together, with the arrays of those that are stored.
uint64_t zoneBytes(const Scene& scene, std::span<const uint32_t> meshes,
                   const BakeOptions& options);

struct BakeDemand {
  uint64_t resident;   ///< The scene as it is, and the tables that last through the bake.
  uint64_t waiting;    ///< The pages that are done, unless they go to a scratch file.
  uint64_t unbounded;  ///< The most that it could take without a budget, beside `waiting`.
};

/// The scene must have passed surveyScene() or an import.
BakeDemand bakeDemand(const Scene& scene, const BakeOptions& options);

/// Throws Error if the largest of the `units` of findUnits() is past the budget's limit.
void requireRoomForUnits(const Scene& scene, std::span<const uint32_t> units,
                         const BakeOptions& options);

}  // namespace meshbake
