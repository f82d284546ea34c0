#include "pack/page_cutter.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <queue>
#include <unordered_map>

namespace meshbake {
namespace {

/// A page chooses among this many bundles at a time, and takes the first choice that leaves less
/// than this share of it empty. A wider or longer search would scatter neighbours over pages.
constexpr size_t kWindow = 16;
constexpr uint64_t kEmptyShare = 40;
/// If more than this share is still empty, it takes a part of a bundle. The page with the rest then
/// depends on it, so only a few pages in a row may do that.
constexpr uint64_t kSplitShare = 12;
constexpr uint32_t kMostSplitsInRow = 3;
/// Root pages are always loaded. Beside the roots they take coarse levels, up to this share of all.
constexpr uint64_t kRootShare = 32;

PageLoad operator+(const PageLoad& a, const PageLoad& b) {
  return {a.words + b.words, a.triangles + b.triangles, a.vertices + b.vertices};
}

class PageCutter {
 public:
  PageCutter(std::span<const PageItem> items, const PageLoad& limit, bool may_reorder)
      : items_(items), limit_(limit), may_reorder_(may_reorder) {
    uint64_t words = 0;
    for (uint32_t i = 0; i < items.size(); ++i) {
      if (!items[i].joined) bundles_.push_back({i, i});
      add(bundles_.back(), items[i]);
      words += items[i].load.words;
    }
    root_room_ = words / kRootShare;
    for (auto b = static_cast<uint32_t>(bundles_.size()); b-- > 0;) {
      const uint32_t object = headOf(b).object;
      if (object >= objects_.size()) objects_.resize(size_t{object} + 1);
      objects_[object].waiting.push_back(b);
    }
    for (Object& object : objects_) release(object);
  }

  PageCut run() {
    PageCut cut;
    // All of a lower depth are before the first bundle that is left, so that one is ready.
    for (uint32_t b = 0; b < bundles_.size(); ++b) {
      while (bundles_[b].first != bundles_[b].end) {
        const bool is_root = headOf(b).depth == 0;
        cut.pages.push_back(fill(sets_[headOf(b).set], is_root));
        cut.root_count += is_root ? 1 : 0;
      }
    }
    return cut;
  }

 private:
  /// Joined items that have no page yet.
  struct Bundle {
    uint32_t first, end;
    PageLoad load = {};
    bool has_source = false;
  };
  struct Object {
    std::vector<uint32_t> waiting;  ///< Bundles, from the last.
    size_t ready = 0;
  };
  struct Set {
    std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
    uint32_t splits_in_row = 0;
  };
  struct Page {
    std::vector<uint32_t> items;
    PageLoad load;
  };
  /// Which bundles of a window to take, as bits, and the page's load with them.
  struct Choice {
    uint32_t taken;
    PageLoad load;
  };

  static void add(Bundle& bundle, const PageItem& item) {
    ++bundle.end;
    bundle.load = bundle.load + item.load;
    bundle.has_source = bundle.has_source || item.has_source;
  }

  [[nodiscard]] const PageItem& headOf(uint32_t bundle) const {
    return items_[bundles_[bundle].end - 1];
  }

  [[nodiscard]] bool fits(const PageLoad& load) const {
    return load.words <= limit_.words && load.triangles <= limit_.triangles &&
           load.vertices <= limit_.vertices;
  }

  [[nodiscard]] bool leavesLess(const PageLoad& load, uint64_t share) const {
    return load.words >= limit_.words - limit_.words / share;
  }

  /// Makes the bundles of its next depth ready.
  void release(Object& object) {
    std::vector<uint32_t>& waiting = object.waiting;
    if (waiting.empty()) return;
    for (const uint32_t depth = headOf(waiting.back()).depth;
         !waiting.empty() && headOf(waiting.back()).depth == depth; waiting.pop_back()) {
      sets_[headOf(waiting.back()).set].ready.push(waiting.back());
      ++object.ready;
    }
  }

  /// The fullest way to go on from `start` with the bundles from `next`, of those that it tries.
  [[nodiscard]] Choice choose(std::span<const uint32_t> window, size_t next, Choice start) const {
    Choice best = start;
    for (size_t i = next; i < window.size(); ++i) {
      if (const PageLoad sum = start.load + bundles_[window[i]].load; fits(sum)) {
        const Choice with = choose(window, i + 1, {start.taken | 1U << i, sum});
        if (with.load.words > best.load.words || best.taken == start.taken) best = with;
      }
      // An empty page begins with the first bundle, so that none waits long.
      if (!may_reorder_ || start.load.triangles == 0 || leavesLess(best.load, kEmptyShare) ||
          std::popcount(best.taken ^ start.taken) == std::ssize(window.subspan(next))) {
        break;
      }
    }
    return best;
  }

  /// Whether a root page may have the bundle, which then counts as in one.
  bool admitToRoot(uint32_t index) {
    const Bundle& bundle = bundles_[index];
    if (headOf(index).depth == 0) return true;
    if (bundle.has_source || bundle.load.words > root_room_) return false;
    root_room_ -= bundle.load.words;
    return true;
  }

  /// Moves as many of a bundle's items as fit, and to an empty page at least one. Returns whether
  /// that was all of them.
  bool take(uint32_t index, Page& page) {
    Bundle& bundle = bundles_[index];
    Bundle rest = {bundle.first, bundle.first};
    for (uint32_t i = bundle.first; i < bundle.end; ++i) {
      if (i == rest.first && (page.items.empty() || fits(page.load + items_[i].load))) {
        page.load = page.load + items_[i].load;
        page.items.push_back(i);
        rest.first = ++rest.end;
      } else {
        add(rest, items_[i]);
      }
    }
    bundle = rest;
    if (rest.first != rest.end) return false;
    if (Object& object = objects_[headOf(index).object]; --object.ready == 0) release(object);
    return true;
  }

  std::vector<uint32_t> fill(Set& set, bool is_root) {
    Page page;
    std::vector<uint32_t> refused;  // By a root page.
    std::vector<uint32_t> left;     // For want of room.
    while (left.empty() && !set.ready.empty() && refused.size() < kWindow) {
      std::vector<uint32_t> window;
      for (size_t i = 0; i < kWindow && !set.ready.empty(); ++i, set.ready.pop())
        (!is_root || admitToRoot(set.ready.top()) ? window : refused).push_back(set.ready.top());
      const uint32_t taken = choose(window, 0, {0, page.load}).taken;
      for (size_t i = 0; i < window.size(); ++i) {
        if ((taken >> i & 1) == 0 || !take(window[i], page)) left.push_back(window[i]);
      }
    }
    const bool splits =
        !left.empty() && (page.items.empty() || (!leavesLess(page.load, kSplitShare) &&
                                                 set.splits_in_row < kMostSplitsInRow));
    if (splits && take(left.front(), page)) left.erase(left.begin());
    set.splits_in_row = splits ? set.splits_in_row + 1 : 0;
    for (const uint32_t index : refused) set.ready.push(index);
    for (const uint32_t index : left) set.ready.push(index);
    std::ranges::sort(page.items);
    return std::move(page.items);
  }

  std::span<const PageItem> items_;
  PageLoad limit_;
  bool may_reorder_;
  std::vector<Bundle> bundles_;
  uint64_t root_room_ = 0;
  std::vector<Object> objects_;
  std::unordered_map<uint32_t, Set> sets_;
};

}  // namespace

PageCut cutPages(std::span<const PageItem> items, const PageLoad& limit, bool may_reorder) {
  return PageCutter(items, limit, may_reorder).run();
}

}  // namespace meshbake
