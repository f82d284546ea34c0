#pragma once

// From a point to a triangle, for the checks of LOD errors.

#include <algorithm>
#include <array>
#include <glm/geometric.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <limits>

namespace meshbake {

/// A point with its UV as two further dimensions.
struct TexturedPoint {
  glm::dvec3 place;
  glm::dvec2 uv;

  TexturedPoint operator-(const TexturedPoint& b) const { return {place - b.place, uv - b.uv}; }
  TexturedPoint operator*(double factor) const { return {place * factor, uv * factor}; }
  friend double dot(const TexturedPoint& a, const TexturedPoint& b) {
    return glm::dot(a.place, b.place) + glm::dot(a.uv, b.uv);
  }
};

/// A triangle, ready to be measured from many points. It may lack area.
template <class Point>
class MeasuredTriangle {
 public:
  MeasuredTriangle(const Point& a, const Point& b, const Point& c)
      : corners_{a, b, c}, edges_{b - a, c - b, a - c} {
    for (size_t k = 0; k < 3; ++k) per_edge_[k] = 1 / dot(edges_[k], edges_[k]);
    // At right angles to the first edge, which keeps a needle's digits.
    lean_ = dot(edges_[0], c - a) * per_edge_[0];
    across_ = (c - a) - edges_[0] * lean_;
    per_across_ = 1 / dot(across_, across_);
  }

  [[nodiscard]] double distanceSquared(const Point& point) const {
    const double along = dot(point - corners_[0], edges_[0]) * per_edge_[0];
    const Point beside = (point - corners_[0]) - edges_[0] * along;
    const double weight_c = dot(beside, across_) * per_across_;
    const double weight_b = along - weight_c * lean_;
    if (weight_b >= 0 && weight_c >= 0 && weight_b + weight_c <= 1) {
      const Point off = beside - across_ * weight_c;
      return dot(off, off);
    }
    double nearest = std::numeric_limits<double>::infinity();
    for (size_t k = 0; k < 3; ++k) {
      const Point arm = point - corners_[k];
      // In this order, they turn the NaN of an edge without length into 0.
      const double share = std::min(1.0, std::max(0.0, dot(arm, edges_[k]) * per_edge_[k]));
      const Point off = arm - edges_[k] * share;
      nearest = std::min(nearest, dot(off, off));
    }
    return nearest;
  }

 private:
  std::array<Point, 3> corners_, edges_;
  std::array<double, 3> per_edge_;  ///< One over its squared length.
  Point across_;
  double lean_, per_across_;
};

}  // namespace meshbake
