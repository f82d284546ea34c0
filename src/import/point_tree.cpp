#include "import/point_tree.hpp"

#include <algorithm>
#include <bit>

#include "base/curve_keys.hpp"
#include "base/float4.hpp"
#include "base/parallel.hpp"

namespace meshbake::import {
namespace {

constexpr Float4 kNothing = {kInfinity, kInfinity, kInfinity, kInfinity};

/// The place on a Hilbert curve of a cell whose coordinates have 16 bits.
uint32_t hilbertCode(uint32_t x, uint32_t y) {
  // By the way in which the curve is turned, and two bits each of x and y: the next turn, and four
  // bits of the code. A turn may swap the axes (bit 0) and invert both (bit 1).
  static constexpr std::array<uint8_t, 64> kSteps = [] {
    std::array<uint8_t, 64> steps = {};
    for (uint32_t key = 0; key < steps.size(); ++key) {
      uint32_t turn = key >> 4;
      uint32_t code = 0;
      for (const int bit : {1, 0}) {
        uint32_t right = (key >> (2 + bit) ^ turn >> 1) & 1;
        uint32_t up = (key >> bit ^ turn >> 1) & 1;
        if ((turn & 1) != 0) std::swap(right, up);
        code = code << 2 | (3 * right ^ up);
        if (up == 0) turn ^= 1 | right << 1;
      }
      steps[key] = static_cast<uint8_t>(turn << 4 | code);
    }
    return steps;
  }();
  uint32_t code = 0;
  uint32_t step = 0;
  for (int shift = 14; shift >= 0; shift -= 2) {
    step = kSteps[(step & 0x30) | (x >> shift & 3) << 2 | (y >> shift & 3)];
    code = code << 4 | (step & 15);
  }
  return code;
}

/// For each set of eight bits: which are set, lowest first, and last how many.
constexpr auto kSetBits = [] {
  std::array<std::array<uint32_t, 9>, 256> lists = {};
  for (uint32_t bits = 0; bits < lists.size(); ++bits) {
    for (uint32_t i = 0; i < 8; ++i) {
      if ((bits >> i & 1) != 0) lists[bits][lists[bits][8]++] = i;
    }
  }
  return lists;
}();

}  // namespace

struct PointTree::Query {
  const std::array<Point, 3>& triangle;
  Bounds limits;  ///< Of the boxes that overlap the triangle's.

  /// Whether, for each edge, the box's corner that lies furthest to its left is not on its right.
  [[nodiscard]] bool reaches(const Node& node, size_t box) const {
    const auto passes = [&](Point from, Point to) {
      const double dx = to.x - from.x;
      const double dy = to.y - from.y;
      return int{std::max(dx * (node.side(1, box) - from.y), dx * (-node.side(3, box) - from.y)) >=
                 std::min(dy * (node.side(0, box) - from.x), dy * (-node.side(2, box) - from.x))};
    };
    const auto& [a, b, c] = triangle;
    return (passes(a, b) & passes(b, c) & passes(c, a)) != 0;
  }
};

void PointTree::Node::set(size_t box, Bounds bounds) {
  for (size_t k = 0; k < 4; ++k) sides[k][box / 4][box % 4] = bounds[k];
}

PointTree::Bounds PointTree::Node::bounds() const {
  const auto pair = [&](size_t k) {
    const Float4 a = min(sides[k][0], sides[k][1]);
    const Float4 b = min(sides[k + 1][0], sides[k + 1][1]);
    return min(shuffle<0, 4, 1, 5>(a, b), shuffle<2, 6, 3, 7>(a, b));
  };
  const Float4 low = pair(0);
  const Float4 high = pair(2);
  return min(shuffle<0, 1, 4, 5>(low, high), shuffle<2, 3, 6, 7>(low, high));
}

inline unsigned PointTree::Node::within(Bounds limits) const {
  const auto half = [&](size_t i) {
    return laneBits((sides[0][i] <= limits[0]) & (sides[1][i] <= limits[1]) &
                    (sides[2][i] <= limits[2]) & (sides[3][i] <= limits[3]));
  };
  return half(0) | half(1) << 4;
}

void PointTree::sortEntries() {
  Box box;
  for (const Entry& entry : entries_) box.add({entry.x, entry.y, 0});
  const float scale = 65535 / box.longestSide();
  const auto cell = [&](float offset) {
    const float scaled = offset * scale;
    return scaled > 0 && scaled < 65536 ? static_cast<uint32_t>(scaled) : 0;
  };
  Array<CurveKey> keys(entries_.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    const Entry& entry = entries_[i];
    keys[i] =
        CurveKey{hilbertCode(cell(entry.x - box.low.x), cell(entry.y - box.low.y)) >> 2} << 32 | i;
  }
  sortByPlace(keys);
  const std::vector<Entry> unsorted = entries_;
  for (size_t i = 0; i < keys.size(); ++i) entries_[i] = unsorted[static_cast<uint32_t>(keys[i])];
}

void PointTree::build(size_t id_count) {
  if (entries_.size() > kWidth * kWidth) sortEntries();
  steps_ = 0;
  slots_.resize(id_count);
  nodes_.clear();
  level_starts_.clear();
  leaf_count_ = static_cast<uint32_t>(divideUp(entries_.size(), kWidth));
  const auto add_level = [&](size_t count, uint32_t first_child, const auto& bounds_of) {
    level_starts_.push_back(static_cast<uint32_t>(nodes_.size()));
    for (uint32_t slot = 0; slot < count; ++slot) {
      if (slot % kWidth == 0) {
        Node& node = nodes_.emplace_back();
        node.sides.fill({kNothing, kNothing});
        node.first_child = first_child + slot;
      }
      nodes_.back().set(slot % kWidth, bounds_of(slot));
    }
  };
  add_level(entries_.size(), 0, [&](uint32_t slot) {
    const Entry& entry = entries_[slot];
    slots_[entry.id] = slot;
    return Bounds{entry.x, entry.y, -entry.x, -entry.y};
  });
  for (uint32_t below = 0; nodes_.size() - below > 1; below = level_starts_.back()) {
    add_level(nodes_.size() - below, below,
              [&](uint32_t slot) { return nodes_[below + slot].bounds(); });
  }
}

void PointTree::remove(uint32_t id) {
  size_t slot = slots_[id];
  Bounds bounds = kNothing;
  for (const uint32_t start : level_starts_) {
    Node& node = nodes_[start + slot / kWidth];
    node.set(slot % kWidth, bounds);
    // Boxes need only be large enough, so those further up wait until one below them is empty.
    if (bounds[0] != kInfinity) break;
    bounds = node.bounds();
    slot /= kWidth;
  }
}

inline bool PointTree::searchLeaf(const Node& leaf, const Query& query) {
  const auto corners_in = [&](size_t half) {
    Int4 found = {};
    for (const Point& corner : query.triangle) {
      found |= (leaf.sides[0][half] == static_cast<float>(corner.x)) &
               (leaf.sides[1][half] == static_cast<float>(corner.y));
    }
    return laneBits(found);
  };
  for (unsigned left = leaf.within(query.limits) & ~(corners_in(0) | corners_in(1) << 4); left != 0;
       left &= left - 1) {
    ++steps_;
    if (query.reaches(leaf, static_cast<size_t>(std::countr_zero(left)))) return true;
  }
  return false;
}

bool PointTree::search(uint32_t node, const Query& query) {
  const Node& boxes = nodes_[node];
  if (isLeaf(node)) return searchLeaf(boxes, query);
  const unsigned overlapping = boxes.within(query.limits);
  // Down one or two paths, a look at a box's children costs no more than the finer test of it.
  const bool few = kSetBits[overlapping].back() <= 2;
  for (unsigned left = overlapping; left != 0; left &= left - 1) {
    ++steps_;
    const auto i = static_cast<uint32_t>(std::countr_zero(left));
    if ((few || query.reaches(boxes, i)) && search(boxes.first_child + i, query)) return true;
  }
  return false;
}

/// Most triangles are small, and their search is nearly all mispredicted branches. This one lists
/// the nodes level by level with no branch, and gives up if they are many.
std::optional<bool> PointTree::searchNearby(const Query& query) {
  constexpr size_t kMostNodes = 32;
  std::array<uint32_t, kMostNodes + kWidth> queue;  // NOLINT(*-member-init): filled as it goes.
  queue[0] = static_cast<uint32_t>(nodes_.size() - 1);
  size_t head = 0;
  size_t tail = 1;
  for (; head < tail && !isLeaf(queue[head]); ++head) {
    if (tail > kMostNodes) return std::nullopt;
    const Node& node = nodes_[queue[head]];
    const auto& children = kSetBits[node.within(query.limits)];
    for (size_t i = 0; i < kWidth; ++i) queue[tail + i] = node.first_child + children[i];
    tail += children.back();
  }
  for (; head < tail; ++head) {
    if (searchLeaf(nodes_[queue[head]], query)) return true;
  }
  return false;
}

bool PointTree::anyInside(const std::array<Point, 3>& triangle) {
  if (entries_.empty()) return false;
  const auto bounds_of = [](Point point) {
    const auto x = static_cast<float>(point.x);
    const auto y = static_cast<float>(point.y);
    return Bounds{x, y, -x, -y};
  };
  const auto& [a, b, c] = triangle;
  // Finite, so that no empty box overlaps them.
  const Bounds largest = Bounds{} + std::numeric_limits<float>::max();
  const Query query = {triangle, min(max(max(bounds_of(a), bounds_of(b)), bounds_of(c)), largest)};
  const std::optional<bool> found = searchNearby(query);
  return found ? *found : search(static_cast<uint32_t>(nodes_.size() - 1), query);
}

}  // namespace meshbake::import
