#include "import/polygon.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "base/parallel.hpp"
#include "import/limits.hpp"
#include "import/refusal.hpp"
#include "import/vectors.hpp"

namespace meshbake::import {
namespace {

constexpr size_t kLeafSize = 8;
/// Real outlines take under a hundredth of this.
constexpr int64_t kStepsPerCorner = 5000;
constexpr double kGone = std::numeric_limits<double>::quiet_NaN();
constexpr float kFar = std::numeric_limits<float>::infinity();

std::span<const uint32_t> splitQuad(const float* positions, std::span<const uint32_t> vertices) {
  static constexpr std::array<uint32_t, 6> kFromFirst = {0, 1, 2, 0, 2, 3};
  static constexpr std::array<uint32_t, 6> kFromSecond = {0, 1, 3, 1, 2, 3};
  const glm::dvec3 origin = vectorAt(positions, vertices[0]);
  const glm::dvec3 b = vectorAt(positions, vertices[1]) - origin;
  const glm::dvec3 c = vectorAt(positions, vertices[2]) - origin;
  const glm::dvec3 d = vectorAt(positions, vertices[3]) - origin;
  if (glm::dot(glm::cross(b, c), glm::cross(c, d)) > 0) return kFromFirst;
  return glm::dot(glm::cross(b, d), glm::cross(c - b, d - b)) > 0 ? kFromSecond : kFromFirst;
}

}  // namespace

/// Drops the axis that the polygon faces most, so that it runs counter-clockwise.
void Triangulator::project(const float* positions, std::span<const uint32_t> vertices) {
  const auto count = static_cast<uint32_t>(vertices.size());
  const glm::dvec3 origin = vectorAt(positions, vertices[0]);
  glm::dvec3 normal(0);
  for (uint32_t i = 2; i < count; ++i) {
    normal += glm::cross(vectorAt(positions, vertices[i - 1]) - origin,
                         vectorAt(positions, vertices[i]) - origin);
  }
  int axis = std::abs(normal.x) > std::abs(normal.y) ? 0 : 1;
  if (std::abs(normal.z) >= std::abs(normal[axis])) axis = 2;
  const int x = (axis + (normal[axis] < 0 ? 2 : 1)) % 3;
  const int y = 3 - axis - x;
  corners_.resize(count);
  for (uint32_t i = 0; i < count; ++i) {
    const float* at = positions + size_t{vertices[i]} * 3;
    corners_[i] = {
        {at[x], at[y]}, (i == 0 ? count : i) - 1, i + 1 == count ? 0 : i + 1, 0, MB_NONE};
  }
}

/// Positive at a convex corner, negative at a reflex one.
double Triangulator::turn(uint32_t corner) const {
  const Point a = corners_[corners_[corner].previous].at;
  const Point b = corners_[corner].at;
  const Point c = corners_[corners_[corner].next].at;
  return (b.x - a.x) * (c.y - b.y) - (b.y - a.y) * (c.x - b.x);
}

void Triangulator::indexBlockers() {
  blockers_.clear();
  for (uint32_t i = 0; i < corners_.size(); ++i) {
    if (turn(i) > 0) continue;
    corners_[i].blocker = static_cast<uint32_t>(blockers_.size());
    blockers_.push_back(corners_[i].at);
  }
  leaf_count_ = std::bit_ceil(divideUp(blockers_.size(), kLeafSize));
  blockers_.resize(leaf_count_ * kLeafSize, {kGone, kGone});
  boxes_.assign(2 * leaf_count_, {kFar, kFar, -kFar, -kFar});
  for (size_t leaf = 0; leaf < leaf_count_; ++leaf) refitLeaf(leaf);
}

void Triangulator::refitLeaf(size_t leaf) {
  Box box = {kFar, kFar, -kFar, -kFar};
  const auto include = [&box](const Box& other) {
    // With a NaN second, std::min and std::max return the first.
    box = {std::min(box.low_x, other.low_x), std::min(box.low_y, other.low_y),
           std::max(box.high_x, other.high_x), std::max(box.high_y, other.high_y)};
  };
  for (const Point& point : std::span(blockers_).subspan(leaf * kLeafSize, kLeafSize)) {
    const auto x = static_cast<float>(point.x);
    const auto y = static_cast<float>(point.y);
    include({x, y, x, y});
  }
  for (size_t node = leaf_count_ + leaf; node > 0 && box != boxes_[node]; node /= 2) {
    boxes_[node] = box;
    include(boxes_[node ^ 1]);
  }
}

void Triangulator::unblock(uint32_t corner) {
  const uint32_t blocker = std::exchange(corners_[corner].blocker, MB_NONE);
  if (blocker == MB_NONE) return;
  blockers_[blocker] = {kGone, kGone};
  refitLeaf(blocker / kLeafSize);
}

/// Whether part of the outline reaches into the triangle that this convex corner spans.
bool Triangulator::isBlocked(uint32_t corner) {
  const Point a = corners_[corners_[corner].previous].at;
  const Point b = corners_[corner].at;
  const Point c = corners_[corners_[corner].next].at;
  const auto bounds = [](double p, double q, double r) {
    return std::pair<float, float>(std::min({p, q, r}), std::max({p, q, r}));
  };
  const auto [low_x, high_x] = bounds(a.x, b.x, c.x);
  const auto [low_y, high_y] = bounds(a.y, b.y, c.y);
  const auto is_left = [](Point from, Point to, Point point) {
    return (to.x - from.x) * (point.y - from.y) >= (to.y - from.y) * (point.x - from.x);
  };
  const auto reaches_left = [&](Point from, Point to, const Box& box) {
    return is_left(
        from, to, {to.y > from.y ? box.low_x : box.high_x, to.x > from.x ? box.high_y : box.low_y});
  };

  for (size_t node = 1; node != 0;) {
    --steps_left_;
    const Box& box = boxes_[node];
    const bool overlaps = std::max(box.low_x, low_x) <= std::min(box.high_x, high_x) &&
                          std::max(box.low_y, low_y) <= std::min(box.high_y, high_y);
    if (overlaps && reaches_left(c, a, box) && reaches_left(a, b, box) && reaches_left(b, c, box)) {
      if (node < leaf_count_) {
        node *= 2;
        continue;
      }
      for (const Point& point :
           std::span(blockers_).subspan((node - leaf_count_) * kLeafSize, kLeafSize)) {
        const int sides =
            int{is_left(a, b, point)} + int{is_left(b, c, point)} + int{is_left(c, a, point)};
        // A bridge to a hole repeats corners, and those do not block their twins.
        if (sides == 3 && point != a && point != b && point != c) return true;
      }
    }
    node >>= std::countr_one(node);
    if (node != 0) ++node;
  }
  return false;
}

void Triangulator::enqueue(uint32_t corner) {
  corners_[corner].ticket = static_cast<uint32_t>(queue_.size());
  queue_.push_back(corner);
}

void Triangulator::clip(uint32_t corner) {
  const uint32_t previous = corners_[corner].previous;
  const uint32_t next = corners_[corner].next;
  triangles_.insert(triangles_.end(), {previous, corner, next});
  corners_[previous].next = next;
  corners_[next].previous = previous;
  corners_[corner].ticket = MB_NONE;
  unblock(corner);
  // Only the neighbours change. They wait their turn, which keeps triangles small and avoids fans.
  for (const uint32_t neighbour : {previous, next}) {
    if (turn(neighbour) > 0) unblock(neighbour);
    enqueue(neighbour);
  }
}

uint32_t Triangulator::nextEar() {
  while (head_ < queue_.size()) {
    const uint32_t corner = queue_[head_];
    if (corners_[corner].ticket != head_++) continue;
    const double area = turn(corner);
    if (area > 0 && !isBlocked(corner)) return corner;
    if (steps_left_ < 0)
      refuse("a polygon of {} corners is too tangled; triangulate it before export",
             corners_.size());
    if (area == 0) {
      // A repeated corner or a spike covers nothing, and would hide the turn that lies behind it.
      const Point a = corners_[corners_[corner].previous].at;
      const Point b = corners_[corner].at;
      const Point c = corners_[corners_[corner].next].at;
      if ((b.x - a.x) * (c.x - b.x) + (b.y - a.y) * (c.y - b.y) <= 0) return corner;
    }
    failed_[area == 0 ? 0 : area > 0 ? 1 : 2].push_back(corner);
  }
  // The outline crosses itself or is folded. Every corner left has failed, so one is found.
  for (size_t kind = 0;; ++kind) {
    while (!failed_[kind].empty()) {
      const uint32_t corner = failed_[kind].back();
      failed_[kind].pop_back();
      if (corners_[corner].ticket == MB_NONE) continue;
      if (kind == 2 || (kind == 0 ? turn(corner) == 0 : turn(corner) > 0)) return corner;
    }
  }
}

std::span<const uint32_t> Triangulator::triangulate(const float* positions,
                                                    std::span<const uint32_t> vertices) {
  static constexpr std::array<uint32_t, 3> kTriangle = {0, 1, 2};
  if (vertices.size() == 3) return kTriangle;
  if (vertices.size() == 4) return splitQuad(positions, vertices);
  if (vertices.size() > kMaxPolygonCorners) {
    refuse("a polygon has {} corners, more than the limit of {}; triangulate it before export",
           vertices.size(), kMaxPolygonCorners);
  }
  project(positions, vertices);
  indexBlockers();
  triangles_.clear();
  queue_.clear();
  head_ = 0;
  for (auto& corners : failed_) corners.clear();
  steps_left_ = kStepsPerCorner * static_cast<int64_t>(vertices.size());
  for (uint32_t i = 0; i < vertices.size(); ++i) enqueue(i);
  for (size_t left = vertices.size(); left > 3; --left) clip(nextEar());
  clip(queue_.back());
  return triangles_;
}

size_t triangulateMesh(Mesh& mesh, std::span<const uint32_t> corners,
                       std::span<const uint32_t> starts) {
  constexpr size_t kTaskTriangles = 4096;
  struct Cut {
    size_t polygon;
    size_t triangle;
  };
  std::vector<Cut> cuts = {{0, 0}};
  size_t triangles = 0;
  size_t skipped = 0;
  for (size_t i = 1; i < starts.size(); ++i) {
    const size_t size = starts[i] - starts[i - 1];
    (size < 3 ? skipped : triangles) += size < 3 ? 1 : size - 2;
    if (triangles - cuts.back().triangle >= kTaskTriangles || i + 1 == starts.size())
      cuts.push_back({i, triangles});
  }
  mesh.indices.resize(3 * triangles);
  parallelFor(cuts.size() - 1, [&](size_t task) {
    Triangulator triangulator;
    uint32_t* out = mesh.indices.data() + 3 * cuts[task].triangle;
    for (size_t i = cuts[task].polygon; i < cuts[task + 1].polygon; ++i) {
      const std::span<const uint32_t> vertices =
          corners.subspan(starts[i], starts[i + 1] - starts[i]);
      if (vertices.size() < 3) continue;
      for (const uint32_t corner : triangulator.triangulate(mesh.positions.data(), vertices))
        *out++ = vertices[corner];
    }
  });
  return skipped;
}

}  // namespace meshbake::import
