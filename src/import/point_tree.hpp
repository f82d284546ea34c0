#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace meshbake::import {

/// Points in a plane, for asking whether a triangle holds any. Points can be taken out but, once it
/// is built, not put in. It is a tree of boxes, eight wide, over the points in Morton order.
class PointTree {
 public:
  /// Floats, widened so that products of their differences are exact or nearly so.
  struct Point {
    double x, y;
    bool operator==(const Point&) const = default;
  };

  void clear() { entries_.clear(); }
  void add(uint32_t id, Point point) {
    entries_.push_back({0, id, static_cast<float>(point.x), static_cast<float>(point.y)});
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
    uint32_t code, id;
    float x, y;
  };
  /// Least x, least y, and the negatives of greatest x and greatest y: all four then compare alike.
  using Bounds = std::array<float, 4>;
  using Node = std::array<std::array<float, kWidth>, 4>;

  void sortEntries();
  void set(size_t level, size_t slot, const Bounds& bounds);
  [[nodiscard]] Bounds boundsOf(size_t level, size_t node) const;
  bool search(size_t level, size_t node, const std::array<Point, 3>& triangle,
              const Bounds& limits);

  std::vector<Entry> entries_;
  std::vector<uint32_t> slots_;  ///< By id.
  std::vector<Node> nodes_;
  std::vector<size_t> level_starts_;  ///< In nodes_. The boxes of level 0 are the points.
  uint64_t steps_ = 0;
};

}  // namespace meshbake::import
