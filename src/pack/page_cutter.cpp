#include "pack/page_cutter.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_map>

namespace meshbake {
namespace {

/// How many items that do not fit a page passes over in search of one that does. More would fill
/// little more, and scatter neighbours over pages.
constexpr size_t kLookahead = 16;
/// Root pages are always loaded. Beside the roots they take coarse levels, up to this share of all.
constexpr uint64_t kRootShare = 32;

class PageCutter {
 public:
  PageCutter(std::span<const PageItem> items, const PageLoad& limit, bool may_reorder)
      : items_(items),
        limit_(limit),
        lookahead_(may_reorder ? kLookahead : 0),
        placed_(items.size()) {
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

  std::vector<uint32_t> fill(Queue& ready, bool is_root) {
    std::vector<uint32_t> page;
    std::vector<uint32_t> passed;
    PageLoad load;
    while (!ready.empty() && passed.size() <= lookahead_) {
      const uint32_t index = ready.top();
      ready.pop();
      const PageItem& item = items_[index];
      const PageLoad sum = {load.words + item.load.words, load.triangles + item.load.triangles,
                            load.vertices + item.load.vertices};
      const bool fits = sum.words <= limit_.words && sum.triangles <= limit_.triangles &&
                        sum.vertices <= limit_.vertices;
      const bool beside_roots = is_root && item.depth > 0;
      if ((!fits && !page.empty()) ||
          (beside_roots && (item.has_source || item.load.words > root_room_))) {
        passed.push_back(index);
        continue;
      }
      if (beside_roots) root_room_ -= item.load.words;
      load = sum;
      page.push_back(index);
      placed_[index] = true;
      if (Object& object = objects_[item.object]; --object.ready == 0) release(object);
    }
    for (const uint32_t index : passed) ready.push(index);
    std::ranges::sort(page);
    return page;
  }

  std::span<const PageItem> items_;
  PageLoad limit_;
  size_t lookahead_;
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
