#include "base/box_tree.hpp"

#include <algorithm>
#include <atomic>

#include "base/parallel.hpp"

namespace meshbake {

Box4 boxAround(const WideBox& box) {
  // Four such numbers still add up to a finite one.
  const auto narrow = [](const glm::dvec3& v) { return toFloat4(glm::clamp(v, -5e37, 5e37)); };
  const glm::dvec3 rounding = glm::max(-box.low, box.high) * 0x1p-23;
  return {narrow(box.low - rounding), narrow(box.high + rounding)};
}

class BoxTree::Builder {
 public:
  Builder(std::span<const Box4> boxes, Array<Node>& nodes) : boxes_(boxes), nodes_(nodes) {
    Array<Centre> centres(boxes.size());
    for (uint32_t i = 0; i < boxes.size(); ++i) centres[i] = {toVec(boxes[i].center()), i};
    nodes_.resize(boxes.size());
    build(centres, 0, 0);
    nodes_.resize(node_count_);
  }

 private:
  /// Fewer boxes than this are not worth a task.
  static constexpr size_t kTaskBoxes = 4096;

  struct Centre {
    glm::vec3 place;
    uint32_t box;
  };
  using Centres = std::span<Centre>;

  static std::array<Centres, 2> cut(Centres centres, int depth) {
    size_t left = centres.size() / 2;
    if (centres.size() > 4 && depth < kUnevenDepth) {
      // The index is masked off, since it would read as a subnormal float, which is slow.
      Box4 around;
      for (const Centre& centre : centres) {
        around.add(std::bit_cast<Float4>(std::bit_cast<Int4>(centre) & Int4{-1, -1, -1, 0}));
      }
      const int axis = around.toBox().longestAxis();
      const float middle = around.center()[axis];
      size_t below = 0;
      for (Centre& centre : centres) {
        const bool is_below = (&centre.place.x)[axis] < middle;
        std::swap(centre, centres[below]);
        below += is_below ? 1 : 0;
      }
      if (below > 0 && below < centres.size()) left = below;
    }
    return {centres.first(left), centres.subspan(left)};
  }

  Box4 build(Centres centres, uint32_t index, int depth) {
    const auto [left, right] = cut(centres, depth);
    const std::array quarters = {cut(left, depth), cut(right, depth)};
    Node& node = nodes_[index];
    std::array<Box4, 4> boxes;
    const auto build_child = [&](size_t k) {
      const Centres own = quarters[k / 2][k % 2];
      if (own.size() > 1) {
        node.children[k] = node_count_.fetch_add(1, std::memory_order_relaxed);
        boxes[k] = build(own, node.children[k], depth + 1);
      } else if (own.size() == 1) {
        node.children[k] = kLeaf | own[0].box;
        boxes[k] = boxes_[own[0].box];
      } else {
        node.children[k] = 0;
        boxes[k].low = boxes[k].high = Float4{} + std::numeric_limits<float>::quiet_NaN();
      }
    };
    if (centres.size() >= kTaskBoxes) {
      parallelFor(4, build_child);
    } else {
      for (size_t k = 0; k < 4; ++k) build_child(k);
    }
    Box4 whole;
    for (size_t k = 0; k < 4; ++k) {
      if (node.children[k] != 0) whole.add(boxes[k]);
    }
    for (int k = 0; k < 3; ++k) {
      node.low[k] = Float4{boxes[0].low[k], boxes[1].low[k], boxes[2].low[k], boxes[3].low[k]};
      node.high[k] = Float4{boxes[0].high[k], boxes[1].high[k], boxes[2].high[k], boxes[3].high[k]};
    }
    return whole;
  }

  std::span<const Box4> boxes_;
  Array<Node>& nodes_;
  std::atomic<uint32_t> node_count_ = 1;
};

BoxTree::BoxTree(std::span<const Box4> boxes) {
  if (!boxes.empty()) const Builder builder(boxes, nodes_);
}

}  // namespace meshbake
