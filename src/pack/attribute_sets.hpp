#pragma once

#include <span>
#include <vector>

#include "pack/segment.hpp"

namespace meshbake {

/// The runs of attributes that meshes have. Meshes with equal ones share a run, and only those may
/// share a page.
struct AttributeSets {
  std::vector<MbAttribute> attributes;
  std::vector<uint32_t> firsts;  ///< Per mesh.
};

/// The segments, which say what is compact, cover every mesh.
AttributeSets findAttributeSets(std::span<const Segment> segments, std::span<const MeshPlan> plans);

}  // namespace meshbake
