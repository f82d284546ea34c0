#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/float4.hpp"
#include "meshbake/array.hpp"

namespace meshbake {

inline bool overlap(const Box4& a, const Box4& b) {
  return laneBits(max(a.low, b.low) > min(a.high, b.high)) == 0;
}

/// Per axis, a component for each box.
struct FourBoxes {
  std::array<Float4, 3> low, high;

  FourBoxes() = default;
  explicit FourBoxes(const std::array<Box4, 4>& b) {
    const auto transpose = [&](Float4 Box4::* side) {
      const Float4 xy01 = shuffle<0, 4, 1, 5>(b[0].*side, b[1].*side);
      const Float4 xy23 = shuffle<0, 4, 1, 5>(b[2].*side, b[3].*side);
      const Float4 z01 = shuffle<2, 6, 3, 7>(b[0].*side, b[1].*side);
      const Float4 z23 = shuffle<2, 6, 3, 7>(b[2].*side, b[3].*side);
      return std::array{shuffle<0, 1, 4, 5>(xy01, xy23), shuffle<2, 3, 6, 7>(xy01, xy23),
                        shuffle<0, 1, 4, 5>(z01, z23)};
    };
    low = transpose(&Box4::low);
    high = transpose(&Box4::high);
  }

  /// A bit for each box that overlaps its counterpart. One of NaN overlaps nothing.
  [[nodiscard]] unsigned overlap(const FourBoxes& other) const {
    const auto on = [&](int k) { return (low[k] <= other.high[k]) & (high[k] >= other.low[k]); };
    return laneBits(on(0) & on(1) & on(2));
  }
};

/// A box of floats that holds the given one.
Box4 boxAround(const WideBox& box);

/// Finds the boxes that overlap a box: a bounding hierarchy with four children to a node, cut
/// along Morton's curve. Its shape does not depend on the threads that build it.
class BoxTree {
 public:
  BoxTree() = default;
  /// There are fewer than 2^31 boxes, and they are finite.
  explicit BoxTree(std::span<const Box4> boxes);

  /// Calls `visit(index)` for each box that overlaps `box`, until it returns false. Adds to `work`
  /// the number of nodes that it looked at.
  template <class Visit>
  bool search(const Box4& box, uint64_t& work, const Visit& visit) const {
    if (nodes_.empty()) return true;
    const FourBoxes wanted({box, box, box, box});
    std::array<uint32_t, kQueueSize> queue;
    std::array<uint32_t, kLeafBatch + 4> leaves;
    queue[0] = 0;
    uint32_t head = 0;
    uint32_t tail = 1;
    while (head != tail) {
      // Breadth first and without a branch on any test, so that a CPU overlaps the nodes. While the
      // queue is long it goes depth first, which bounds the length.
      uint32_t leaf_count = 0;
      uint32_t looks = 0;
      do {
        const Node& node = nodes_[queue[(tail - head < kBreadth ? head++ : --tail)]];
        ++looks;
        const unsigned hits = node.boxes.overlap(wanted);
        const unsigned leaf_hits = hits & laneBits(std::bit_cast<Int4>(node.children));
        const auto push = [&](uint32_t* to, unsigned which) {
          for (size_t k = 0; k < 4; ++k) to[k] = node.children[kPicks[which].places[k]];
          return kPicks[which].count;
        };
        leaf_count += push(&leaves[leaf_count], leaf_hits);
        if (tail + 4 > kQueueSize) [[unlikely]] {
          std::copy(queue.data() + head, queue.data() + tail, queue.data());
          tail -= std::exchange(head, 0);
        }
        tail += push(&queue[tail], hits ^ leaf_hits);
      } while (head != tail && leaf_count < kLeafBatch);
      work += looks;
      for (uint32_t i = 0; i < leaf_count; ++i) {
        if (!visit(leaves[i] & ~kLeaf)) return false;
      }
    }
    return true;
  }

 private:
  static constexpr uint32_t kLeaf = 1U << 31;
  /// From this depth on, cuts halve the count, so 16 more levels reach any leaf.
  static constexpr int kUnevenDepth = 24;
  static constexpr int kMostDepth = kUnevenDepth + 17;
  static constexpr uint32_t kBreadth = 64;
  static constexpr uint32_t kQueueSize = std::bit_ceil(kBreadth + 3 * kMostDepth + 4);
  static constexpr uint32_t kLeafBatch = 16;  ///< Few, since a visitor may stop at the first.

  /// By a set of four bits, which they are and how many.
  struct Picks {
    std::array<uint8_t, 4> places;
    uint32_t count;
  };
  static constexpr auto kPicks = [] {
    std::array<Picks, 16> picks = {};
    for (unsigned bits = 0; bits < picks.size(); ++bits) {
      for (uint8_t k = 0; k < 4; ++k) {
        if ((bits >> k & 1) != 0) picks[bits].places[picks[bits].count++] = k;
      }
    }
    return picks;
  }();

  struct Node {
    FourBoxes boxes;  ///< NaN where there is no child.
    std::array<uint32_t, 4> children;
  };
  class Builder;

  Array<Node> nodes_;
};

}  // namespace meshbake
