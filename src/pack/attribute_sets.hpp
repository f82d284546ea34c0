#pragma once

#include <map>
#include <span>
#include <vector>

#include "pack/segment.hpp"

namespace meshbake {

/// The runs of attributes that meshes have. Meshes with equal ones share a run, and only those may
/// share a page.
struct AttributeSets {
  std::vector<MbAttribute> attributes;
  std::vector<uint32_t> firsts;  ///< Per mesh, or MB_NONE.
};

/// By mesh, per attribute, whether all its values fit MB_FORMAT_COMPACT.
using Compactness = std::map<uint32_t, std::vector<bool>>;

/// Of the meshes that the segments cover.
Compactness findCompactness(std::span<const Segment> segments);

/// Of the meshes that `compact` has.
AttributeSets findAttributeSets(const Compactness& compact, std::span<const MeshPlan> plans);

}  // namespace meshbake
