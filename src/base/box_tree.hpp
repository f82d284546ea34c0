#pragma once

#include <array>
#include <span>

#include "base/float4.hpp"
#include "meshbake/array.hpp"

namespace meshbake {

/// A bit per component of a comparison's result.
inline unsigned laneBits(Int4 lanes) {
#ifdef __SSE__
  return static_cast<unsigned>(__builtin_ia32_movmskps(std::bit_cast<Float4>(lanes)));
#else
  const Int4 bits = lanes & Int4{1, 2, 4, 8};
  return static_cast<unsigned>(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

inline bool overlap(const Box4& a, const Box4& b) {
  return laneBits(max(a.low, b.low) > min(a.high, b.high)) == 0;
}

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
    const auto spread = [](Float4 v) {
      return std::array{Float4{} + v[0], Float4{} + v[1], Float4{} + v[2]};
    };
    const std::array low = spread(box.low);
    const std::array high = spread(box.high);
    std::array<uint32_t, 3 * kMostDepth + 4> stack;
    size_t size = 0;
    for (uint32_t next = 0;; next = stack[--size]) {
      if ((next & kLeaf) == 0) {
        const Node& node = nodes_[next];
        ++work;
        const auto on = [&](int k) {
          return laneBits(node.low[k] <= high[k]) & laneBits(node.high[k] >= low[k]);
        };
        for (unsigned hits = on(0) & on(1) & on(2); hits != 0; hits &= hits - 1) {
          stack[size++] = node.children[std::countr_zero(hits)];
        }
      } else if (!visit(next & ~kLeaf)) {
        return false;
      }
      if (size == 0) return true;
    }
  }

 private:
  static constexpr uint32_t kLeaf = 1U << 31;
  /// From this depth on, cuts halve the count, so 16 more levels reach any leaf.
  static constexpr int kUnevenDepth = 24;
  static constexpr int kMostDepth = kUnevenDepth + 17;

  struct Node {
    std::array<Float4, 3> low, high;  ///< Per axis, a component per child; NaN where there is none.
    std::array<uint32_t, 4> children;
  };
  class Builder;

  Array<Node> nodes_;
};

}  // namespace meshbake
