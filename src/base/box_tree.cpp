#include "base/box_tree.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "base/curve_keys.hpp"
#include "base/parallel.hpp"

namespace meshbake {
namespace {

constexpr int kCurveBits = 10;  ///< Per axis, so that a place on the curve fits 32 bits.

/// Each number's bits, moved apart to every third place.
constexpr auto kSpreadBits = [] {
  std::array<uint32_t, 1 << kCurveBits> table = {};
  for (uint32_t i = 1; i < table.size(); ++i) table[i] = table[i / 2] << 3 | (i & 1);
  return table;
}();

}  // namespace

Box4 boxAround(const WideBox& box) {
  // Four such numbers still add up to a finite one.
  constexpr Float4 kMost = {5e37F, 5e37F, 5e37F, 0};
  const auto narrow = [&](const glm::dvec3& v) {
    const Float4 near = {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z),
                         0};
    return min(max(near, -kMost), kMost);
  };
  const Float4 low = narrow(box.low);
  const Float4 high = narrow(box.high);
  const Float4 rounding = max(-low, high) * 0x1p-22F;
  return {low - rounding, high + rounding};
}

class BoxTree::Builder {
 public:
  Builder(std::span<const Box4> boxes, Array<Node>& nodes) : boxes_(boxes), nodes_(nodes) {
    Array<CurveKey> keys(boxes.size());
    std::iota(keys.begin(), keys.end(), 0);
    nodes_.resize(boxes.size());
    build(keys, 0, 0);
    nodes_.resize(node_count_);
  }

 private:
  /// Fewer boxes than this are not worth a task.
  static constexpr size_t kTaskBoxes = 8192;

  using Keys = std::span<CurveKey>;

  /// Along a curve through the cube around these boxes' centres.
  void order(Keys keys) const {
    Box4 around;
    for (const CurveKey key : keys) around.add(boxes_[static_cast<uint32_t>(key)].center());
    const float scale = (kSpreadBits.size() - 1) / std::max(around.longestSide(), 1e-30F);
    for (CurveKey& key : keys) {
      const auto index = static_cast<uint32_t>(key);
      const Int4 cell = convert<Int4>((boxes_[index].center() - around.low) * scale);
      key = CurveKey{kSpreadBits[cell[0]] * 4 + kSpreadBits[cell[1]] * 2 + kSpreadBits[cell[2]]}
                << 32 |
            index;
    }
    sortByPlace(keys);
  }

  /// At the first bit in which their places differ.
  static std::array<Keys, 2> cut(Keys keys, int depth) {
    size_t left = keys.size() / 2;
    if (keys.size() > 8 && depth < kUnevenDepth) {
      const CurveKey bit = std::bit_floor(keys.front() ^ keys.back());
      if (bit >> 32 != 0) {
        left = std::ranges::partition_point(keys, [&](CurveKey key) { return (key & bit) == 0; }) -
               keys.begin();
      }
    }
    return {keys.first(left), keys.subspan(left)};
  }

  Box4 build(Keys keys, uint32_t index, int depth) {
    Node& node = nodes_[index];
    constexpr float kNone = std::numeric_limits<float>::quiet_NaN();
    std::array<Box4, 4> boxes;
    boxes.fill({Float4{} + kNone, Float4{} + kNone});
    node.children = {};
    const auto build_child = [&](size_t k, Keys own) {
      if (own.size() == 1) {
        node.children[k] = kLeaf | static_cast<uint32_t>(own[0]);
        boxes[k] = boxes_[static_cast<uint32_t>(own[0])];
      } else if (!own.empty()) {
        node.children[k] = node_count_.fetch_add(1, std::memory_order_relaxed);
        boxes[k] = build(own, node.children[k], depth + 1);
      }
    };
    if (keys.size() <= 4) {
      for (size_t k = 0; k < keys.size(); ++k) build_child(k, keys.subspan(k, 1));
    } else {
      if ((keys.front() ^ keys.back()) >> 32 == 0) order(keys);
      if (keys.size() <= 16) {  // Full nodes at the bottom, where most nodes are.
        for (size_t k = 0; 4 * k < keys.size(); ++k) {
          build_child(k, keys.subspan(4 * k, std::min<size_t>(4, keys.size() - 4 * k)));
        }
      } else {
        const auto [left, right] = cut(keys, depth);
        const std::array quarters = {cut(left, depth), cut(right, depth)};
        const auto build_quarter = [&](size_t k) { build_child(k, quarters[k / 2][k % 2]); };
        if (keys.size() >= kTaskBoxes) {
          parallelFor(4, build_quarter);
        } else {
          for (size_t k = 0; k < 4; ++k) build_quarter(k);
        }
      }
    }
    Box4 whole;
    // Where its first operand is NaN, each of these gives its second.
    for (const Box4& box : boxes) whole = {min(box.low, whole.low), max(box.high, whole.high)};
    node.boxes = FourBoxes(boxes);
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
