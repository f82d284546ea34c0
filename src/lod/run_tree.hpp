#pragma once

#include <vector>

#include "lod/shape.hpp"

namespace meshbake::lod {

/// Boxes around runs of items, and around runs of those. Neighbours in the list must be near each
/// other, as the triangles of meshlets are, so nothing is sorted.
class RunTree {
 public:
  RunTree(std::vector<uint32_t> items, std::vector<Box4> boxes) : items_(std::move(items)) {
    build(std::move(boxes));
  }

  /// Of the triangles that are alive.
  explicit RunTree(const Shape& shape) {
    std::vector<Box4> boxes;
    boxes.reserve(shape.triangleCount());
    for (uint32_t t = 0; t < shape.triangleCount(); ++t) {
      if (shape.alive[t] == 0) continue;
      items_.push_back(t);
      Box4& box = boxes.emplace_back();
      for (uint32_t k = 0; k < 3; ++k) box.add(shape.at(4 * t + k));
    }
    build(std::move(boxes));
  }

  /// Calls visit(item) for those whose boxes, and all boxes around them, pass `wanted`.
  template <class Wanted, class Visit>
  void search(const Wanted& wanted, const Visit& visit) const {
    search(levels_.size() - 1, 0, wanted, visit);
  }

  /// For the boxes that are nearer to `p` than `reach`, which the visitor may lower.
  template <class Visit>
  void searchNear(Float4 p, const float& reach, const Visit& visit) const {
    search(
        [&](const Box4& box) {
          return lengthSquared(min(max(p, box.low), box.high) - p) < reach * reach;
        },
        visit);
  }

 private:
  static constexpr size_t kFanOut = 6;

  void build(std::vector<Box4> leaves) {
    levels_.push_back(std::move(leaves));
    while (levels_.back().size() > kFanOut) {
      const std::vector<Box4>& below = levels_.back();
      std::vector<Box4> boxes((below.size() + kFanOut - 1) / kFanOut);
      for (size_t i = 0; i < below.size(); ++i) boxes[i / kFanOut].add(below[i]);
      levels_.push_back(std::move(boxes));
    }
  }

  template <class Wanted, class Visit>
  void search(size_t level, size_t first, const Wanted& wanted, const Visit& visit) const {
    const std::vector<Box4>& boxes = levels_[level];
    for (size_t i = first; i < std::min(first + kFanOut, boxes.size()); ++i) {
      if (!wanted(boxes[i])) continue;
      if (level == 0) {
        visit(items_[i]);
      } else {
        search(level - 1, i * kFanOut, wanted, visit);
      }
    }
  }

  std::vector<uint32_t> items_;
  std::vector<std::vector<Box4>> levels_;
};

}  // namespace meshbake::lod
