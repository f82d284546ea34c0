#include "import/point_tree.hpp"

#include <algorithm>
#include <bit>

#include "base/geometry.hpp"
#include "base/parallel.hpp"
#include "compiler/hints.hpp"

namespace meshbake::import {
namespace {

constexpr std::array<float, 4> kNothing = {kInfinity, kInfinity, kInfinity, kInfinity};

/// The low 16 bits, with a zero after each.
uint32_t spreadBits(uint32_t bits) {
  bits = (bits | bits << 8) & 0x00FF00FF;
  bits = (bits | bits << 4) & 0x0F0F0F0F;
  bits = (bits | bits << 2) & 0x33333333;
  return (bits | bits << 1) & 0x55555555;
}

}  // namespace

void PointTree::sortEntries() {
  Box box;
  for (const Entry& entry : entries_) box.add({entry.x, entry.y, 0});
  const float scale = 65535 / box.longestSide();
  const auto cell = [&](float offset) {
    const float scaled = offset * scale;
    return spreadBits(scaled > 0 && scaled < 65536 ? static_cast<uint32_t>(scaled) : 0);
  };
  for (Entry& entry : entries_)
    entry.code = cell(entry.x - box.low.x) << 1 | cell(entry.y - box.low.y);
  std::ranges::stable_sort(entries_, {}, &Entry::code);
}

void PointTree::set(size_t level, size_t slot, const Bounds& bounds) {
  Node& node = nodes_[level_starts_[level] + slot / kWidth];
  for (size_t side = 0; side < 4; ++side) node[side][slot % kWidth] = bounds[side];
}

PointTree::Bounds PointTree::boundsOf(size_t level, size_t node) const {
  Bounds bounds = kNothing;
  for (size_t side = 0; side < 4; ++side) {
    for (const float value : nodes_[level_starts_[level] + node][side])
      bounds[side] = std::min(bounds[side], value);
  }
  return bounds;
}

void PointTree::build(size_t id_count) {
  if (entries_.size() > kWidth * kWidth) sortEntries();
  steps_ = 0;
  slots_.resize(id_count);
  nodes_.clear();
  level_starts_.clear();
  Node empty = {};
  for (auto& side : empty) side.fill(kInfinity);
  for (size_t count = entries_.size(), level = 0; count > (level == 0 ? 0U : 1U);
       count = divideUp(count, kWidth), ++level) {
    level_starts_.push_back(nodes_.size());
    nodes_.resize(nodes_.size() + divideUp(count, kWidth), empty);
    for (uint32_t slot = 0; slot < count; ++slot) {
      const Entry& entry = entries_[slot];
      if (level == 0) slots_[entry.id] = slot;
      set(level, slot,
          level == 0 ? Bounds{entry.x, entry.y, -entry.x, -entry.y} : boundsOf(level - 1, slot));
    }
  }
}

void PointTree::remove(uint32_t id) {
  size_t slot = slots_[id];
  set(0, slot, kNothing);
  // Boxes need only be large enough, so those further up wait until one below them is empty.
  for (size_t level = 1; level < level_starts_.size(); ++level) {
    slot /= kWidth;
    const Bounds bounds = boundsOf(level - 1, slot);
    set(level, slot, bounds);
    if (bounds != kNothing) break;
  }
}

bool PointTree::search(size_t level, size_t node, const std::array<Point, 3>& triangle,
                       const Bounds& limits) {
  static constexpr std::array<int, kWidth> kBits = {1, 2, 4, 8, 16, 32, 64, 128};
  const Node& boxes = nodes_[level_starts_[level] + node];
  int overlapping = 0;
  MESHBAKE_KEEP_LOOP  // Left as a loop, it runs in vectors.
  for (size_t i = 0; i < kWidth; ++i) {
    const int overlaps = int{boxes[0][i] <= limits[0]} & int{boxes[1][i] <= limits[1]} &
                         int{boxes[2][i] <= limits[2]} & int{boxes[3][i] <= limits[3]};
    overlapping |= -overlaps & kBits[i];
  }
  // Down one or two paths, a look at a box's children costs no more than the finer test of it.
  const int others = overlapping & (overlapping - 1);
  const bool few = level > 0 && (others & (others - 1)) == 0;
  for (auto left = static_cast<unsigned>(overlapping); left != 0; left &= left - 1) {
    ++steps_;
    const auto i = static_cast<size_t>(std::countr_zero(left));
    // Whether the box's corner that lies furthest to the left of an edge is not on its right.
    const auto reaches = [&](Point from, Point to) {
      const double dx = to.x - from.x;
      const double dy = to.y - from.y;
      return int{std::max(dx * (boxes[1][i] - from.y), dx * (-boxes[3][i] - from.y)) >=
                 std::min(dy * (boxes[0][i] - from.x), dy * (-boxes[2][i] - from.x))};
    };
    const auto& [a, b, c] = triangle;
    if (level == 0) {
      const Point point = {boxes[0][i], boxes[1][i]};
      if (point == a || point == b || point == c) continue;
    }
    if (!few && (reaches(a, b) & reaches(b, c) & reaches(c, a)) == 0) continue;
    if (level == 0 || search(level - 1, node * kWidth + i, triangle, limits)) return true;
  }
  return false;
}

bool PointTree::anyInside(const std::array<Point, 3>& triangle) {
  if (entries_.empty()) return false;
  const auto& [a, b, c] = triangle;
  // Finite, so that no empty box overlaps them.
  const auto greatest = [](double p, double q, double r) {
    return std::min(std::numeric_limits<float>::max(), static_cast<float>(std::max({p, q, r})));
  };
  const Bounds limits = {greatest(a.x, b.x, c.x), greatest(a.y, b.y, c.y),
                         greatest(-a.x, -b.x, -c.x), greatest(-a.y, -b.y, -c.y)};
  return search(level_starts_.size() - 1, 0, triangle, limits);
}

}  // namespace meshbake::import
