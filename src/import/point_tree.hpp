#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/vector4.hpp"

namespace meshbake::import {

/// Points in a plane, for asking whether a triangle holds any. Points can be taken out but, once it
/// is built, not put in. It is a tree of boxes, eight wide, over the points in Hilbert order.
class PointTree {
 public:
  /// Floats, widened so that products of their differences are exact or nearly so.
  struct Point {
    double x, y;
    bool operator==(const Point&) const = default;
  };

  void clear() { entries_.clear(); }
  void add(uint32_t id, Point point) {
    entries_.push_back({id, static_cast<float>(point.x), static_cast<float>(point.y)});
  }
  /// Every id is below `id_count`.
  void build(size_t id_count);
  void remove(uint32_t id);

  /// Whether a point lies in or on the counter-clockwise triangle, other than at its corners.
  bool anyInside(const std::array<Point, 3>& triangle);

  /// How many boxes the searches since build() have looked at.
  [[nodiscard]] uint64_t steps() const { return steps_; }

 private:
  static constexpr size_t kWidth = 8;
  struct Entry {
    uint32_t id;
    float x, y;
  };
  /// Least x, least y, and the negatives of greatest x and greatest y: all four then compare alike.
  using Bounds = Float4;
  struct Node {
    std::array<std::array<Float4, 2>, 4> sides;  ///< Each of Bounds, for each of eight boxes.
    uint32_t first_child;

    [[nodiscard]] float side(size_t k, size_t box) const { return sides[k][box / 4][box % 4]; }
    void set(size_t box, Bounds bounds);
    [[nodiscard]] Bounds bounds() const;
    /// A bit for each box with no side past its limit.
    [[nodiscard]] unsigned within(Bounds limits) const;
  };
  struct Query;

  void sortEntries();
  [[nodiscard]] bool isLeaf(uint32_t node) const { return node < leaf_count_; }
  bool searchLeaf(const Node& leaf, const Query& query);
  bool search(uint32_t node, const Query& query);
  std::optional<bool> searchNearby(const Query& query);

  std::vector<Entry> entries_;
  std::vector<uint32_t> slots_;  ///< By id.
  std::vector<Node> nodes_;      ///< Level by level, from the leaves, whose boxes are the points.
  std::vector<uint32_t> level_starts_;
  uint32_t leaf_count_ = 0;
  uint64_t steps_ = 0;
};

}  // namespace meshbake::import
