#pragma once

// Shares things of known sizes out over pages, coarse to fine.

#include <cstdint>
#include <span>
#include <vector>

namespace meshbake {

struct PageLoad {
  uint64_t words = 0, triangles = 0, vertices = 0;
};

/// A meshlet or a segment.
struct PageItem {
  PageLoad load;
  uint32_t set;  ///< A page's items agree in this.
  /// An item is in no earlier page than those of its object that have a lower depth. Those of depth
  /// 0 are the roots.
  uint32_t object, depth;
  bool has_source;  ///< Whether it has meshlets of level 0.
  /// Whether it is of one group with the item before it. A page ends within a group only where it
  /// would otherwise be left rather empty.
  bool joined = false;
};

struct PageCut {
  std::vector<std::vector<uint32_t>> pages;  ///< Each has its items in their order.
  uint32_t root_count = 0;                   ///< The first pages, which have all roots.
};

/// The items are in order of depth. One that is over the limit gets a page of its own. Unless
/// `may_reorder`, the pages keep the order of the items of each set.
PageCut cutPages(std::span<const PageItem> items, const PageLoad& limit, bool may_reorder);

}  // namespace meshbake
