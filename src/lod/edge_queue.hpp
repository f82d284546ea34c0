#pragma once

#include <algorithm>
#include <utility>

#include "lod/shape.hpp"

namespace meshbake::lod {

/// Edges in buckets by cost, eight to a factor of two. Each operation takes constant time.
class EdgeQueue {
 public:
  /// One past the last bucket: an edge that is pushed there is dropped.
  static constexpr uint32_t kEnd = 255 * 8;

  static uint32_t bucketOf(float cost) {
    return cost < kInfinity ? std::bit_cast<uint32_t>(std::max(cost, 1e-36F)) >> kShift : kEnd;
  }
  static float leastCostOf(uint32_t bucket) { return std::bit_cast<float>(bucket << kShift); }

  explicit EdgeQueue(size_t edges) : next_(edges, kIdle), heads_(kEnd, MB_NONE) {}

  [[nodiscard]] bool isEmpty(uint32_t bucket) const { return heads_[bucket] == MB_NONE; }
  /// `edge` may be MB_NONE.
  [[nodiscard]] bool holds(uint32_t edge) const { return edge != MB_NONE && next_[edge] != kIdle; }

  void push(uint32_t edge, uint32_t bucket) {
    if (bucket < kEnd) next_[edge] = std::exchange(heads_[bucket], edge);
  }
  uint32_t pop(uint32_t bucket) {
    const uint32_t edge = heads_[bucket];
    heads_[bucket] = std::exchange(next_[edge], kIdle);
    return edge;
  }

 private:
  static constexpr int kShift = 20;  ///< Leaves a float's exponent and three more bits.
  static constexpr uint32_t kIdle = MB_NONE - 1;

  Array<uint32_t> next_;  ///< Per edge, the next in its bucket, MB_NONE, or kIdle.
  Array<uint32_t> heads_;
};

}  // namespace meshbake::lod
