#include "verify/enclosed.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/geometry.hpp"

namespace meshbake {
namespace {

/// Whether an opaque triangle, seen from outside, lies on a ray that leaves the surface's box.
bool isBlocked(const Checks& checks, const PlacedSurface& surface, glm::dvec3 from,
               glm::dvec3 direction) {
  constexpr int kStretches = 64;
  const double stretch = 2 * surface.box().longestSide() / kStretches;
  const auto blocks = [&](PlacedSurface::Triangle t) {
    const MbMaterial& material = checks.pack.materials()[t.placed->look];
    const glm::dmat3 c = t.corners(checks.unpacked) - glm::dmat3(from, from, from);
    const glm::dvec3 weights =
        direction *
        glm::dmat3(glm::cross(c[1], c[2]), glm::cross(c[2], c[0]), glm::cross(c[0], c[1]));
    const double facing = weights.x + weights.y + weights.z;
    return material.alpha_mode == MB_ALPHA_OPAQUE &&
           (facing > 0 || (facing < 0 && material.double_sided != 0)) &&
           largest(-weights * facing) <= 0 && glm::determinant(c) * facing >= 0;
  };
  for (int i = 0; i < kStretches; ++i) {
    WideBox box;
    for (const int end : {i, i + 1}) box.add(from + direction * (stretch * end));
    if (surface.anyIn(box, blocks)) return true;
  }
  return false;
}

}  // namespace

bool isEnclosed(const Checks& checks, const PlacedSurface& surface, glm::dvec3 point,
                double width) {
  constexpr int kDirections = 48;
  for (int i = 0; i < kDirections; ++i) {
    const double y = 1 - (2.0 * i + 1) / kDirections;
    const double angle = 2 * std::numbers::pi * std::numbers::phi * i;
    const glm::dvec3 direction =
        glm::dvec3(std::cos(angle), 0, std::sin(angle)) * std::sqrt(1 - y * y) +
        glm::dvec3(0, y, 0);
    const glm::dvec3 right = perpendicular(direction) * width;
    const glm::dvec3 up = glm::cross(direction, right);
    if (std::ranges::none_of(std::array{glm::dvec3(0), right, -right, up, -up},
                             [&](glm::dvec3 offset) {
                               return isBlocked(checks, surface, point + offset, direction);
                             })) {
      return false;
    }
  }
  return true;
}

}  // namespace meshbake
