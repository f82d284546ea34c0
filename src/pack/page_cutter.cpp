#include "pack/page_cutter.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <queue>
#include <unordered_map>

namespace meshbake {
namespace {

/// A page chooses among this many items at a time, and takes the first choice that leaves less than
/// this share of it empty. A wider or longer search would scatter neighbours over pages.
constexpr size_t kWindow = 16;
constexpr uint64_t kEmptyShare = 40;
/// Root pages are always loaded. Beside the roots they take coarse levels, up to this share of all.
constexpr uint64_t kRootShare = 32;

PageLoad operator+(const PageLoad& a, const PageLoad& b) {
  return {a.words + b.words, a.triangles + b.triangles, a.vertices + b.vertices};
}

class PageCutter {
 public:
  PageCutter(std::span<const PageItem> items, const PageLoad& limit, bool may_reorder)
      : items_(items), limit_(limit), may_reorder_(may_reorder), placed_(items.size()) {
    uint64_t words = 0;
    for (auto i = static_cast<uint32_t>(items.size()); i-- > 0;) {
      if (items[i].object >= objects_.size()) objects_.resize(size_t{items[i].object} + 1);
      objects_[items[i].object].waiting.push_back(i);
      words += items[i].load.words;
    }
    root_room_ = words / kRootShare;
    for (Object& object : objects_) release(object);
  }

  PageCut run() {
    PageCut cut;
    // All of a lower depth are before the first item that is left, so that one is ready.
    for (size_t first = 0; first < items_.size(); ++first) {
      if (placed_[first]) continue;
      const bool is_root = items_[first].depth == 0;
      cut.pages.push_back(fill(ready_[items_[first].set], is_root));
      cut.root_count += is_root ? 1 : 0;
    }
    return cut;
  }

 private:
  using Queue = std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>>;
  struct Object {
    std::vector<uint32_t> waiting;  ///< From the last.
    size_t ready = 0;
  };

  /// Makes the items of its next depth ready.
  void release(Object& object) {
    std::vector<uint32_t>& waiting = object.waiting;
    if (waiting.empty()) return;
    for (const uint32_t depth = items_[waiting.back()].depth;
         !waiting.empty() && items_[waiting.back()].depth == depth; waiting.pop_back()) {
      ready_[items_[waiting.back()].set].push(waiting.back());
      ++object.ready;
    }
  }

  /// Which items of a window to take, as bits, and the page's load with them.
  struct Choice {
    uint32_t taken;
    PageLoad load;
  };

  /// The fullest way to go on from `start` with the items from `next`, of those that it tries.
  [[nodiscard]] Choice choose(std::span<const uint32_t> window, size_t next, Choice start) const {
    Choice best = start;
    for (size_t i = next; i < window.size(); ++i) {
      const PageLoad sum = start.load + items_[window[i]].load;
      if (start.load.triangles == 0 ||
          (sum.words <= limit_.words && sum.triangles <= limit_.triangles &&
           sum.vertices <= limit_.vertices)) {
        const Choice with = choose(window, i + 1, {start.taken | 1U << i, sum});
        if (with.load.words > best.load.words || best.taken == start.taken) best = with;
      }
      // An empty page takes the first item, so that none waits long.
      if (!may_reorder_ || start.load.triangles == 0 ||
          std::popcount(best.taken ^ start.taken) == std::ssize(window.subspan(next)) ||
          best.load.words >= limit_.words - limit_.words / kEmptyShare) {
        break;
      }
    }
    return best;
  }

  /// Whether a root page may have the item, which then counts as in one.
  bool admitToRoot(const PageItem& item) {
    if (item.depth == 0) return true;
    if (item.has_source || item.load.words > root_room_) return false;
    root_room_ -= item.load.words;
    return true;
  }

  std::vector<uint32_t> fill(Queue& ready, bool is_root) {
    std::vector<uint32_t> page;
    std::vector<uint32_t> window;
    std::vector<uint32_t> passed;
    PageLoad load;
    for (bool full = false; !full && !ready.empty() && passed.size() < kWindow; window.clear()) {
      for (size_t i = 0; i < kWindow && !ready.empty(); ++i, ready.pop())
        (!is_root || admitToRoot(items_[ready.top()]) ? window : passed).push_back(ready.top());
      const Choice choice = choose(window, 0, {0, load});
      load = choice.load;
      for (size_t i = 0; i < window.size(); ++i) {
        if ((choice.taken >> i & 1) == 0) {
          passed.push_back(window[i]);
          full = true;
          continue;
        }
        page.push_back(window[i]);
        placed_[window[i]] = true;
        if (Object& object = objects_[items_[window[i]].object]; --object.ready == 0)
          release(object);
      }
    }
    for (const uint32_t index : passed) ready.push(index);
    std::ranges::sort(page);
    return page;
  }

  std::span<const PageItem> items_;
  PageLoad limit_;
  bool may_reorder_;
  std::vector<bool> placed_;
  uint64_t root_room_ = 0;
  std::vector<Object> objects_;
  std::unordered_map<uint32_t, Queue> ready_;  ///< By set.
};

}  // namespace

PageCut cutPages(std::span<const PageItem> items, const PageLoad& limit, bool may_reorder) {
  return PageCutter(items, limit, may_reorder).run();
}

}  // namespace meshbake
