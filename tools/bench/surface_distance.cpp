#include "surface_distance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <numbers>

namespace meshbake::bench {
namespace {

constexpr size_t kLeafTriangles = 8;

glm::dvec3 normalOf(const Triangle& t) {
  return glm::cross(t[1] - t[0], t[2] - t[0]);
}

double distanceTo(const Triangle& t, const glm::dvec3& point) {
  const glm::dvec3 normal = normalOf(t);
  bool inside = true;
  double nearest = INFINITY;
  for (size_t k = 0; k < 3; ++k) {
    const glm::dvec3 edge = t[(k + 1) % 3] - t[k];
    const glm::dvec3 offset = point - t[k];
    inside = inside && glm::dot(glm::cross(edge, offset), normal) > 0;
    const double along = glm::dot(offset, edge);
    const double share = along <= 0 ? 0 : std::min(1.0, along / glm::dot(edge, edge));
    nearest = std::min(nearest, glm::distance(offset, share * edge));
  }
  return inside ? std::abs(glm::dot(point - t[0], normal)) / glm::length(normal) : nearest;
}

}  // namespace

Surface::Surface(std::vector<Triangle> triangles)
    : triangles_(std::move(triangles)),
      boxes_(2 * std::bit_ceil(triangles_.size() / kLeafTriangles + 1)) {
  build(1, 0, triangles_.size());
}

void Surface::build(size_t node, size_t begin, size_t end) {
  Box& box = boxes_[node] = {glm::dvec3(INFINITY), glm::dvec3(-INFINITY)};
  for (size_t t = begin; t < end; ++t) {
    for (const glm::dvec3& p : triangles_[t]) box = {glm::min(box.low, p), glm::max(box.high, p)};
  }
  if (end - begin <= kLeafTriangles) return;
  const glm::dvec3 size = box.high - box.low;
  const int axis = size.x > std::max(size.y, size.z) ? 0 : size.y > size.z ? 1 : 2;
  const size_t middle = (begin + end) / 2;
  Triangle* const all = triangles_.data();
  std::ranges::nth_element(all + begin, all + middle, all + end, {},
                           [&](const Triangle& t) { return t[0][axis]; });
  build(2 * node, begin, middle);
  build(2 * node + 1, middle, end);
}

void Surface::search(size_t node, size_t begin, size_t end, const glm::dvec3& point,
                     double& best) const {
  if (end - begin <= kLeafTriangles) {
    for (size_t t = begin; t < end; ++t) best = std::min(best, distanceTo(triangles_[t], point));
    return;
  }
  const std::array ends = {begin, (begin + end) / 2, end};
  std::array<double, 2> gaps;
  for (size_t side = 0; side < 2; ++side) {
    const Box& box = boxes_[2 * node + side];
    gaps[side] = glm::distance(point, glm::clamp(point, box.low, box.high));
  }
  const size_t nearer = gaps[1] < gaps[0] ? 1 : 0;
  for (const size_t side : {nearer, 1 - nearer}) {
    if (gaps[side] < best) search(2 * node + side, ends[side], ends[side + 1], point, best);
  }
}

std::vector<double> Surface::sampleDistances(const Surface& other, size_t count) const {
  double total = 0;
  for (const Triangle& t : triangles_) total += glm::length(normalOf(t));
  std::vector<double> distances;
  double covered = 0;
  for (const Triangle& t : triangles_) {
    covered += glm::length(normalOf(t));
    while ((distances.size() + 0.5) * total < covered * count) {
      // Multiples of two irrational numbers fill the square evenly; fold it onto the triangle.
      const double u = glm::fract(distances.size() * std::numbers::phi);
      const double v = glm::fract(distances.size() * std::numbers::sqrt2);
      const glm::dvec3 point =
          std::min(u, v) * t[0] + std::abs(u - v) * t[1] + (1 - std::max(u, v)) * t[2];
      other.search(1, 0, other.triangles_.size(), point, distances.emplace_back(INFINITY));
    }
  }
  return distances;
}

}  // namespace meshbake::bench
