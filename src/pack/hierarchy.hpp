#pragma once

#include <vector>

#include "base/geometry.hpp"
#include "format/format.hpp"

namespace meshbake {

/// The groups of one segment.
struct GroupRun {
  uint32_t first, count;
  uint32_t depth;
};

/// Appends the bounding hierarchy over a mesh's groups, and returns its root. Each depth has a
/// subtree of its own, since a walk stops where errors are too small to show.
uint32_t appendHierarchy(std::span<const format::GroupRow> groups, std::span<const GroupRun> runs,
                         std::vector<MbNode>& nodes);

}  // namespace meshbake
