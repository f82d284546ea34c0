#pragma once

// The walk through a mesh's hierarchy to the groups that a view needs.

#include "meshbake/reader.h"

namespace meshbake::reader {

/// Of an MbNode or an MbGroup.
template <class Bounded>
bool errorShows(const Bounded& b, const MbView& view) {
  return mbErrorShows(b.center, b.radius, b.error, view.eye, view.near_distance, view.threshold);
}

/// Whether it is in view too.
template <class Bounded>
bool matters(const Bounded& b, const MbView& view) {
  for (const float* p = view.planes; p != view.planes + size_t{4} * view.plane_count; p += 4) {
    if (mbPlaneCulls(b.center, b.radius, mbFloat3(p[0], p[1], p[2]), p[3])) return false;
  }
  return errorShows(b, view);
}

template <class Visit>
void visitGroups(const MbInfo& info, uint32_t node_index, const MbView& view, const Visit& visit) {
  if (node_index == MB_NONE) return;
  const MbNode& node = info.nodes[node_index];
  if (!matters(node, view)) return;
  for (uint32_t i = node.first_child; i < node.first_child + node.child_count; ++i) {
    if (node.is_leaf == 0) {
      visitGroups(info, i, view, visit);
    } else if (matters(info.groups[i], view)) {
      visit(i);
    }
  }
}

}  // namespace meshbake::reader
