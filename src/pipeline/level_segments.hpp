#pragma once

#include "lod/hierarchy.hpp"
#include "lod/object.hpp"
#include "pack/paging.hpp"

namespace meshbake {

/// Bounds and encodes every level. A plan's box grows where a coarse level leaves it.
Pages encodeLevels(lod::Hierarchy hierarchy, std::span<const lod::Object> objects,
                   std::span<MeshPlan> plans, const BakeOptions& options);

}  // namespace meshbake
