#pragma once

// Two triangles as layers: whether they lie along each other, and what rounding does to their gap.

#include <array>
#include <optional>

#include "base/geometry.hpp"
#include "quantize/scene_part.hpp"

namespace meshbake {

/// A triangle of an instance's mesh.
struct PlacedTriangle {
  uint32_t instance, triangle;
};

/// A placed triangle in world space.
struct Facet {
  Facet(const Matrix& placement, const std::array<glm::vec3, 3>& in_mesh);
  Facet(const ScenePart& part, PlacedTriangle placed);

  [[nodiscard]] glm::dvec3 centre() const { return (corners[0] + corners[1] + corners[2]) / 3.0; }

  const Matrix* matrix;
  std::array<glm::vec3, 3> sources;  ///< The corners in mesh space.
  std::array<glm::dvec3, 3> corners;
  glm::dvec3 normal;  ///< Of unit length, or zero if it has no area.
};

/// The weights of a facet's corners that give the foot of a point.
struct Barycentric {
  explicit Barycentric(const Facet& facet);

  glm::dvec3 operator()(const glm::dvec3& p) const {
    const double second = glm::dot(p - origin, to_second);
    const double third = glm::dot(p - origin, to_third);
    return {1 - second - third, second, third};
  }

  glm::dvec3 origin, to_second, to_third;
};

/// Where a weight is less, a facet does not count as covered. Its neighbours then miss it.
inline constexpr double kRim = 1e-4;

/// No less than the most by which the matrix lengthens anything, and just that without shear.
double mostStretch(const Matrix& matrix);

/// The farthest, in world units, that a grid of `step` under the matrix moves a point.
double worstRounding(const Matrix& matrix, float step);

/// Two surfaces keep their gap if it is this many times the sum of their worstRounding().
inline constexpr double kSafeGapRoundings = 4.4;

/// One surface's share of a safe gap, in world units.
inline double layerReach(const Matrix& matrix, float step) {
  return kSafeGapRoundings * worstRounding(matrix, step);
}

/// Of 15 degrees, which two coarse tessellations of one curved surface stay within.
inline constexpr double kParallelCosine = 0.966;

bool areParallel(const Facet& a, const Facet& b);

enum class Layering : uint8_t {
  kNone,    ///< They do not overlap, or they cross, or rounding is too fine to matter.
  kClose,   ///< Their own corners happen to round well, but their neighbours' may not.
  kSpoilt,  ///< Unless both stay exact, their gap may change by a quarter.
};

/// For parallel facets. The answer holds whichever of their corners stay exact for other reasons.
Layering judgeLayers(const Facet& a, float a_step, const Facet& b, float b_step);

}  // namespace meshbake
