#include "import/polygon.hpp"

#include <cmath>
#include <utility>

#include "import/vectors.hpp"

namespace meshbake::import {
namespace {

/// Real outlines take about a hundredth of this.
constexpr uint64_t kStepsPerCorner = 2000;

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
    corners_[i] = {{at[x], at[y]}, (i == 0 ? count : i) - 1, i + 1 == count ? 0 : i + 1, 0, false};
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
    corners_[i].blocks = turn(i) <= 0;
    if (corners_[i].blocks) blockers_.add(i, corners_[i].at);
  }
  blockers_.build(corners_.size());
}

void Triangulator::unblock(uint32_t corner) {
  if (std::exchange(corners_[corner].blocks, false)) blockers_.remove(corner);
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
    const Point a = corners_[corners_[corner].previous].at;
    const Point b = corners_[corner].at;
    const Point c = corners_[corners_[corner].next].at;
    if (area > 0 && !blockers_.anyInside({a, b, c})) return corner;
    if (blockers_.steps() > kStepsPerCorner * corners_.size())
      refuse("a polygon of {} corners is too tangled; triangulate it before export",
             corners_.size());
    // A repeated corner or a spike covers nothing, and would hide the turn that lies behind it.
    if (area == 0 && (b.x - a.x) * (c.x - b.x) + (b.y - a.y) * (c.y - b.y) <= 0) return corner;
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
  checkPolygonSize(vertices.size());
  project(positions, vertices);
  indexBlockers();
  triangles_.clear();
  queue_.clear();
  head_ = 0;
  for (auto& corners : failed_) corners.clear();
  for (uint32_t i = 0; i < vertices.size(); ++i) enqueue(i);
  for (size_t left = vertices.size(); left > 3; --left) clip(nextEar());
  clip(queue_.back());
  return triangles_;
}

}  // namespace meshbake::import
