#pragma once

#include <vector>

#include "base/float4.hpp"
#include "base/samples.hpp"

namespace meshbake {

/// A k-d tree from which items are removed as they are used.
class PieceTree {
 public:
  static constexpr uint32_t kLeafSize = 16;  ///< Half of what one search gathers.

  /// The samples' IDs must be 0, 1, 2, ...
  explicit PieceTree(std::vector<Sample> samples);

  /// All items, such that neighbours in this order are mostly neighbours in space.
  [[nodiscard]] std::span<const Sample> items() const { return samples_; }
  [[nodiscard]] bool contains(uint32_t id) const { return present_[id] != 0; }
  void remove(uint32_t id);

  /// Lists the items of the leaves nearest to `place`, until there are at least `count`: fewer
  /// than count + kLeafSize.
  void gather(glm::vec3 place, uint32_t count, std::vector<uint32_t>& ids);

 private:
  struct Node {
    Box4 box;
    uint32_t begin = 0, end = 0;
    uint32_t present = 0;  ///< Items of a leaf; children of a branch that have any.
    uint32_t parent = 0;
    uint32_t children = 0;  ///< The first of the two, or 0 in a leaf.
  };

  void build(uint32_t node, uint32_t parent, uint32_t begin, uint32_t end);

  std::vector<Sample> samples_;
  std::vector<Node> nodes_;  ///< The root is first.
  std::vector<uint32_t> leaf_of_;
  std::vector<uint8_t> present_;
  std::vector<uint64_t> queue_;  ///< Each is a distance's bits above a node's number.
};

}  // namespace meshbake
