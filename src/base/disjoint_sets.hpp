#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace meshbake {

class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  /// The member that stands for the item's set.
  uint32_t find(uint32_t item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  void join(uint32_t a, uint32_t b) {
    // The earlier root stays one, which keeps paths short where items are joined in order.
    const auto [early, late] = std::minmax({find(a), find(b)});
    parents_[late] = early;
  }

 private:
  std::vector<uint32_t> parents_;
};

}  // namespace meshbake
