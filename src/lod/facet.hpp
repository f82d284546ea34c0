#pragma once

#include <array>

#include "lod/shape.hpp"

namespace meshbake::lod {

/// A triangle made ready for many distances, with an edge in each of the first three lanes.
class Facet {
 public:
  Facet() = default;
  Facet(Float4 a, Float4 b, Float4 c) {
    const Lanes from = lanesOf(a, b, c);
    Lanes edge = {rotate(from.x) - from.x, rotate(from.y) - from.y, rotate(from.z) - from.z};
    Float4 square = edge.dot(edge);
    half_ = root(square) * 0.5F;
    Float4 normal = cross(b - a, c - a);
    const float longest = largest(square);
    if (lengthSquared(normal) > kThin * longest * longest + 1e-30F) {
      normal /= length(normal);
    } else {
      normal = orientSliver(a, b, c, edge);
      square = edge.dot(edge);
    }
    square[3] = 1;
    const Float4 scale = 1 / root(square);
    along_ = {edge.x * scale, edge.y * scale, edge.z * scale};
    along_at_ = -along_.dot(from) - half_;
    side_ = {along_.z * normal[1] - along_.y * normal[2],
             along_.x * normal[2] - along_.z * normal[0],
             along_.y * normal[0] - along_.x * normal[1]};
    side_.x[3] = normal[0], side_.y[3] = normal[1], side_.z[3] = normal[2];
    side_at_ = -side_.dot(from);
  }

  /// How far `p` lies inside each edge, and then above the plane.
  [[nodiscard]] Float4 sides(Float4 p) const { return side_.dot(p) + side_at_; }

  [[nodiscard]] float distanceSquared(Float4 p, Float4 sides) const {
    const float beside = least(edgeDistancesSquared(along_.dot(p) + along_at_, sides));
    return sides[3] * sides[3] + (least(sides) > kInside ? 0 : beside);
  }
  [[nodiscard]] float distanceSquared(Float4 p) const { return distanceSquared(p, sides(p)); }

  /// The corners' weights at the point that is nearest to `p`.
  [[nodiscard]] Float4 nearest(Float4 p, Float4 sides) const {
    if (least(sides) > kInside) {
      const Float4 areas = rotate(sides * half_);
      return areas / (areas[0] + areas[1] + areas[2]);
    }
    const Float4 along = along_.dot(p) + along_at_;
    const Float4 distances = edgeDistancesSquared(along, sides);
    const int first = distances[1] < distances[0] ? 1 : 0;
    const int k = distances[2] < distances[first] ? 2 : first;
    const float share = std::clamp(0.5F + along[k] / (2 * half_[k] + 1e-30F), 0.0F, 1.0F);
    constexpr std::array<Float4, 4> kCorners = {Float4{1, 0, 0, 0}, Float4{0, 1, 0, 0},
                                                Float4{0, 0, 1, 0}, Float4{1, 0, 0, 0}};
    return kCorners[k] + (kCorners[k + 1] - kCorners[k]) * share;
  }

  /// How far `direction` leads inside each edge, and then along the normal.
  [[nodiscard]] Float4 turn(Float4 direction) const { return side_.dot(direction); }

  /// Of the first three components.
  static float least(Float4 v) { return min(min(v, rotate(v)), rotate(rotate(v)))[0]; }

 private:
  /// With less squared height over squared length, floats give a poor normal.
  static constexpr float kThin = 1e-5F;
  /// Above the rounding of sides(), so that no point beyond a needle's tip counts as inside.
  static constexpr float kInside = 1e-6F;

  struct Lanes {
    Float4 x, y, z;

    [[nodiscard]] Float4 dot(const Lanes& v) const { return x * v.x + y * v.y + z * v.z; }
    [[nodiscard]] Float4 dot(Float4 v) const { return x * v[0] + y * v[1] + z * v[2]; }
  };

  static Lanes lanesOf(Float4 a, Float4 b, Float4 c) {
    return {Float4{a[0], b[0], c[0], a[0]}, Float4{a[1], b[1], c[1], a[1]},
            Float4{a[2], b[2], c[2], a[2]}};
  }
  static Float4 root(Float4 v) {
    for (int k = 0; k < 4; ++k) v[k] = std::sqrt(v[k]);
    return v;
  }

  /// Returns a unit normal, and gives each edge a direction at right angles to it.
  static Float4 orientSliver(Float4 a, Float4 b, Float4 c, Lanes& edge) {
    const std::array<glm::dvec3, 3> p = {toVec(a), toVec(b), toVec(c)};
    glm::dvec3 normal = unitOrZero(glm::cross(p[1] - p[0], p[2] - p[0]));
    if (normal == glm::dvec3(0)) {
      const glm::dvec3 line = p[1] != p[0] ? p[1] - p[0] : p[2] - p[0];
      normal = line == glm::dvec3(0) ? glm::dvec3(0, 0, 1) : perpendicular(line);
    }
    for (int k = 0; k < 3; ++k) {
      const glm::dvec3 e = p[(k + 1) % 3] - p[k];
      // Two edges of a mere point are opposed, so that nothing lies inside it.
      const glm::vec3 unit =
          e == glm::dvec3(0) ? perpendicular(normal) * (k == 0 ? -1.0 : 1.0) : unitOrZero(e);
      edge.x[k] = unit.x, edge.y[k] = unit.y, edge.z[k] = unit.z;
    }
    return toFloat4(normal);
  }

  [[nodiscard]] Float4 edgeDistancesSquared(Float4 along, Float4 sides) const {
    const Float4 beyond = max(max(along, -along) - half_, Float4{});
    return sides * sides + beyond * beyond;
  }

  Lanes side_, along_;
  Float4 side_at_, along_at_;  ///< Along an edge is counted from its middle.
  Float4 half_;                ///< Of each edge's length.
};

}  // namespace meshbake::lod
