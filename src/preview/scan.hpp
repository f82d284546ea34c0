#pragma once

// The pixels that a meshlet covers. Triangles are rasterized in homogeneous coordinates, so none
// needs clipping: Olano and Greer, "Triangle Scan Conversion using 2D Homogeneous Coordinates",
// 1997.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>

#include "preview/drawn_meshlet.hpp"

namespace meshbake::preview {

struct Fragment {
  uint32_t triangle;
  uint32_t x, y;
  float nearness;  ///< One over the depth.
};

/// What a meshlet may cover.
struct Reach {
  glm::vec<2, uint16_t> first{0}, end{0};  ///< Pixels.
  float nearness = 0;                      ///< No fragment has more.
};

class Scanner {
 public:
  /// Scans the pixels from `first` up to `end`.
  Scanner(const Settings& settings, glm::uvec2 first, glm::uvec2 end)
      : half_size_(glm::dvec2(settings.size.width, settings.size.height) / 2.0),
        focal_length_(focalLength(settings.size)),
        near_distance_(settings.camera.nearDistance()),
        first_(first),
        end_(end) {}

  [[nodiscard]] Reach reach(const DrawnMeshlet& meshlet) const {
    constexpr double kRounding = 1.0001;
    glm::ivec2 first = end_;
    glm::ivec2 end = first_;
    double nearest = kInfinity;
    double farthest = 0;
    for (uint32_t i = 0; i < meshlet.vertexCount(); ++i) {
      const Point point = pointOf(meshlet.position(i));
      first = min(first, point.next);
      end = max(end, point.next);
      nearest = std::min(nearest, point.clip.z);
      farthest = std::max(farthest, point.clip.z);
    }
    if (farthest < near_distance_) return {};
    if (nearest < near_distance_) return {first_, end_, kInfinity};
    return {first, end, static_cast<float>(kRounding / nearest)};
  }

  /// Calls visit(Fragment), triangle by triangle.
  template <class Visit>
  void scan(const DrawnMeshlet& meshlet, bool is_mirrored, const Visit& visit) const {
    std::array<Point, 256> points;
    for (uint32_t i = 0; i < meshlet.vertexCount(); ++i) points[i] = pointOf(meshlet.position(i));
    const double backward = meshlet.isDoubleSided() ? 0 : is_mirrored ? -1 : 1;
    for (uint32_t i = 0; i < meshlet.triangleCount(); ++i) {
      const glm::uvec3 local = meshlet.corners(i);
      scanTriangle(
          {&points[local.x], &points[local.y], &points[local.z]}, backward,
          [&](uint32_t x, uint32_t y, float nearness) { visit(Fragment{i, x, y, nearness}); });
    }
  }

 private:
  struct Point {
    glm::dvec3 clip;  ///< (x * w, y * w, w), with x and y in pixels.
    glm::ivec2 next;  ///< See nextPixel(); of use only if w reaches the near plane.
  };
  using Corners = std::array<const Point*, 3>;

  /// The first pixel whose centre lies past a point, within the scanned ones.
  [[nodiscard]] glm::ivec2 nextPixel(const glm::dvec3& clip) const {
    const glm::dvec2 place = glm::dvec2(clip) * (1 / clip.z) + 0.5;
    const auto limit = [&](int i) {
      return place[i] > first_[i] ? std::min(place[i], end_[i]) : first_[i];
    };
    return {limit(0), limit(1)};
  }

  [[nodiscard]] Point pointOf(const glm::dvec3& seen) const {
    const glm::dvec3 clip(glm::dvec2(seen.x, -seen.y) * focal_length_ - seen.z * half_size_,
                          -seen.z);
    return {clip, nextPixel(clip)};
  }

  /// The first pixel and the end of those that the part beyond the near plane may cover.
  [[nodiscard]] std::array<glm::ivec2, 2> boundsOf(const Corners& corners) const {
    std::array<glm::ivec2, 2> bounds = {end_, first_};
    const auto add = [&](glm::ivec2 pixel) {
      bounds = {min(bounds[0], pixel), max(bounds[1], pixel)};
    };
    for (int i = 0; i < 3; ++i) {
      const glm::dvec3& from = corners[i]->clip;
      const glm::dvec3& to = corners[i == 2 ? 0 : i + 1]->clip;
      if (from.z >= near_distance_) add(corners[i]->next);
      if ((from.z < near_distance_) != (to.z < near_distance_)) {
        add(nextPixel(mix(from, to, (near_distance_ - from.z) / (to.z - from.z))));
      }
    }
    return bounds;
  }

  /// `backward` is the sign of a back face's volume, or 0 if back faces show.
  template <class Visit>
  void scanTriangle(const Corners& corners, double backward, const Visit& visit) const {
    constexpr int kWide = 8;  // From here on, it pays to find each row's ends.
    const auto [first, end] = boundsOf(corners);
    if (first.x >= end.x || first.y >= end.y) return;
    // Neighbours get exactly opposite numbers for their shared edge, so no pixel falls between
    // them, and one on the edge goes to one of them.
    const auto& [a, b, c] = corners;
    glm::dmat3 edges(cross(b->clip, c->clip), cross(c->clip, a->clip), cross(a->clip, b->clip));
    const double volume = dot(edges[0], a->clip);
    if (!std::isnormal(volume) || volume * backward > 0) return;
    edges = transpose(volume < 0 ? -edges : edges);
    const auto& [per_x, per_y, offset] = std::tie(edges[0], edges[1], edges[2]);
    glm::dvec3 least;
    for (int i = 0; i < 3; ++i) {
      const bool owns_edge = per_x[i] > 0 || (per_x[i] == 0 && per_y[i] > 0);
      least[i] = owns_edge ? 0 : std::numeric_limits<double>::min();
    }

    const double scale = 1 / std::abs(volume);
    const bool is_wide = end.x - first.x >= kWide;
    const glm::dvec3 run = is_wide ? -1.0 / per_x : glm::dvec3(0);
    for (int y = first.y; y < end.y; ++y) {
      const glm::dvec3 row = per_y * (y + 0.5) + offset;
      double left = first.x;
      double right = end.x;
      for (int i = 0; i < 3 && is_wide; ++i) {
        if (per_x[i] > 0) left = std::max(left, row[i] * run[i] - 0.25);
        if (per_x[i] < 0) right = std::min(right, row[i] * run[i] - 0.25);
      }
      if (left >= right) continue;
      for (auto x = static_cast<int>(left); x < right; ++x) {
        const glm::dvec3 sides = per_x * (x + 0.5) + row;
        if (sides.x < least.x || sides.y < least.y || sides.z < least.z) continue;
        const double nearness = (sides.x + sides.y + sides.z) * scale;
        if (nearness * near_distance_ <= 1) visit(x, y, static_cast<float>(nearness));
      }
    }
  }

  glm::dvec2 half_size_;
  double focal_length_, near_distance_;
  glm::dvec2 first_, end_;
};

}  // namespace meshbake::preview
