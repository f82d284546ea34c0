#pragma once

// Averaging over the triangles around a point, for normals and for tangents.

#include <cmath>
#include <numeric>
#include <span>

#include "base/angles.hpp"
#include "import/vectors.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {

inline uint32_t nextCorner(uint32_t corner) {
  return corner % 3 == 2 ? corner - 2 : corner + 1;
}

inline uint32_t previousCorner(uint32_t corner) {
  return corner % 3 == 0 ? corner + 2 : corner - 1;
}

/// Sorts the corners around one point into fans: triangles joined edge to edge.
class FanFinder {
 public:
  /// `points` holds, for each corner of the mesh, a number shared by the corners that coincide.
  explicit FanFinder(std::span<const uint32_t> points) : points_(points) {}

  /// Returns (fan, corner) pairs, sorted. kind_of(triangle) is a bit set, and a fan keeps at least
  /// one bit that all its triangles have; is_smooth(triangle, triangle) must hold at each edge.
  template <class KindOf, class IsSmooth>
  std::span<const std::pair<uint32_t, uint32_t>> find(std::span<const uint32_t> corners,
                                                      const KindOf& kind_of,
                                                      const IsSmooth& is_smooth) {
    leaving_.clear();
    fans_.clear();
    kinds_.clear();
    for (uint32_t i = 0; i < corners.size(); ++i) {
      fans_.emplace_back(i, corners[i]);
      kinds_.push_back(kind_of(corners[i] / 3));
      if (!isCollapsed(corners[i])) leaving_.emplace_back(points_[nextCorner(corners[i])], i);
    }
    std::ranges::sort(leaving_);
    for (const auto& [target, i] : leaving_) {
      const uint32_t source = points_[previousCorner(corners[i])];
      auto other = std::ranges::lower_bound(leaving_, std::pair(source, 0U));
      // More than a few faces on one edge are not a surface.
      for (int tries = 0; tries < 4 && other != leaving_.end() && other->first == source;
           ++tries, ++other) {
        const uint32_t a = root(i);
        const uint32_t b = root(other->second);
        if ((kinds_[a] & kinds_[b]) == 0 || !is_smooth(corners[i] / 3, corners[other->second] / 3))
          continue;
        fans_[a].first = b;
        kinds_[b] &= kinds_[a];
        break;
      }
    }
    for (uint32_t i = 0; i < corners.size(); ++i) fans_[i].first = root(i);
    std::ranges::sort(fans_);
    return fans_;
  }

 private:
  [[nodiscard]] bool isCollapsed(uint32_t corner) const {
    const uint32_t next = points_[nextCorner(corner)];
    const uint32_t previous = points_[previousCorner(corner)];
    return next == previous || next == points_[corner] || previous == points_[corner];
  }

  uint32_t root(uint32_t i) {
    while (fans_[i].first != i) i = fans_[i].first = fans_[fans_[i].first].first;
    return i;
  }

  std::span<const uint32_t> points_;
  std::vector<std::pair<uint32_t, uint32_t>> leaving_;  ///< The far point of each outgoing edge.
  std::vector<std::pair<uint32_t, uint32_t>> fans_;     ///< While searching, a union-find forest.
  std::vector<uint32_t> kinds_;
};

/// Sums term(corner) over each fan, and calls store(corner, sum) for each of its corners. Vertices
/// with one number in `remap` count as one point.
template <class KindOf, class IsSmooth, class Term, class Store>
void sumOverFans(const Mesh& mesh, std::span<const uint32_t> remap, const KindOf& kind_of,
                 const IsSmooth& is_smooth, const Term& term, const Store& store) {
  Array<uint32_t> points(mesh.indices.size());
  Array<uint32_t> starts(remap.size() + 2, 0);
  for (size_t corner = 0; corner < points.size(); ++corner) {
    points[corner] = remap[mesh.indices[corner]];
    ++starts[points[corner] + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Array<uint32_t> corners(points.size());
  for (uint32_t corner = 0; corner < points.size(); ++corner)
    corners[starts[points[corner] + 1]++] = corner;

  parallelBlocks(remap.size(), kBlockItems / 8, [&](size_t begin, size_t end) {
    FanFinder finder(points);
    for (size_t point = begin; point < end; ++point) {
      const auto fans = finder.find(
          {corners.data() + starts[point], corners.data() + starts[point + 1]}, kind_of, is_smooth);
      for (size_t first = 0, last = 0; first < fans.size();) {
        glm::dvec4 sum(0);
        for (; last < fans.size() && fans[last].first == fans[first].first; ++last)
          sum += term(fans[last].second);
        for (; first < last; ++first) store(fans[first].second, sum);
      }
    }
  });
}

/// The edge from a corner to another of its triangle.
inline glm::dvec3 edge(const Mesh& mesh, uint32_t from, uint32_t to) {
  return vectorAt(mesh.positions.data(), mesh.indices[to]) -
         vectorAt(mesh.positions.data(), mesh.indices[from]);
}

inline double angleBetween(const glm::dvec3& a, const glm::dvec3& b) {
  return arcCosine(std::clamp(glm::dot(unitOrZero(a), unitOrZero(b)), -1.0, 1.0));
}

/// compute(first corner) for each triangle.
template <class Compute>
Array<glm::vec4> perTriangle(const Mesh& mesh, const Compute& compute) {
  Array<glm::vec4> values(mesh.triangleCount());
  parallelBlocks(values.size(), kBlockItems, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) values[i] = compute(static_cast<uint32_t>(3 * i));
  });
  return values;
}

}  // namespace meshbake::import
