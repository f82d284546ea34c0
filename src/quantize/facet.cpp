#include "quantize/facet.hpp"

#include <algorithm>
#include <numbers>

#include "base/matrix.hpp"
#include "mesh/grid.hpp"
#include "mesh/patch.hpp"
#include "quantize/placed_box.hpp"

namespace meshbake {
namespace {

/// A little under the quarter that is promised, for the rounding of whoever measures it.
constexpr double kMostChange = 0.24;
static_assert(kSafeGapRoundings * kMostChange * kParallelCosine > 1);
/// Relative to a coordinate: two units in a float's last place, by which one plane seems to be two.
constexpr double kFloatNoise = 0x1p-22;
/// Surfaces that cross, but stay this near in worstRounding(), were meant to be in one plane.
constexpr double kCoplanarRoundings = 1.0 / 16;
/// Grids that differ this much are those of a small part and of the huge one that it stands on.
constexpr double kUnlikeGrids = 4;
/// A larger barycentric weight is rounded by nearly kRim.
constexpr double kMostWeight = 0x1p36;

struct Range {
  double low = kInfinity, high = -kInfinity;

  void add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

/// The height of `b` over the centre of `a`; empty if it is not there.
Range heightOverCentre(const Facet& a, const Facet& b) {
  const glm::dvec3 centre = a.centre();
  const double height = glm::dot(b.corners[0] - centre, b.normal) / glm::dot(a.normal, b.normal);
  if (!(largest(-Barycentric(b)(centre + height * a.normal)) <= kRim)) return {};
  return {height, height};
}

/// The heights over `a` of the part of `b` that is over or under it; empty if there is none.
Range heightsOver(const Facet& a, const Facet& b) {
  // A corner is its three weights in `a` and its height. A cut at most doubles their number, and
  // only rounding makes it add more than one.
  std::array<glm::dvec4, 24> first;
  std::array<glm::dvec4, 24> second;
  glm::dvec4* polygon = first.data();
  glm::dvec4* next = second.data();
  const Barycentric weights_of(a);
  for (size_t k = 0; k < 3; ++k) {
    polygon[k] = {weights_of(b.corners[k]) - kRim, glm::dot(b.corners[k] - a.corners[0], a.normal)};
  }
  const glm::dvec3 most = glm::max(polygon[0], glm::max(polygon[1], polygon[2]));
  if (largest(most) > kMostWeight) return heightOverCentre(a, b);
  if (largest(-most) > 0) return {};
  size_t count = 3;
  for (int edge = 0; edge < 3; ++edge, std::swap(polygon, next)) {
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      const glm::dvec4& p = polygon[i];
      const glm::dvec4& q = polygon[i + 1 == count ? 0 : i + 1];
      if (p[edge] >= 0) next[kept++] = p;
      if ((p[edge] >= 0) != (q[edge] >= 0)) {
        next[kept++] = p + (q - p) * (p[edge] / (p[edge] - q[edge]));
      }
    }
    count = kept;
  }
  Range heights;
  for (size_t i = 0; i < count; ++i) heights.add(polygon[i].w);
  return heights;
}

/// What floats and the grid do to a facet along a direction.
struct Lift {
  Lift(const Facet& facet, const glm::dvec3& direction, float step) {
    const glm::dvec3 slopes = direction * glm::dmat3(toGlm(*facet.matrix));
    glm::dvec3 reach(0);
    for (const glm::vec3& p : facet.sources) {
      moves.add(glm::dot(slopes, glm::dvec3(snapToGrid(p, step) - p)));
      reach = glm::max(reach, magnitudes(p));
    }
    noise = kFloatNoise * (glm::dot(magnitudes(slopes), reach) +
                           kFloatNoise * largest(magnitudes(facet.corners[0])));
  }

  Range moves = {0, 0};  ///< With 0, since any corner may stay exact.
  double noise;
};

/// The most by which the two can move toward or away from each other.
double mostChange(const Range& a, const Range& b) {
  return std::max(a.high - b.low, b.high - a.low);
}

std::array<glm::vec3, 3> cornersOf(const Mesh& mesh, size_t triangle) {
  const uint32_t* const v = &mesh.indices[3 * triangle];
  return {sourcePosition(mesh, v[0]), sourcePosition(mesh, v[1]), sourcePosition(mesh, v[2])};
}

}  // namespace

Facet::Facet(const ScenePart& part, PlacedTriangle placed)
    : Facet(part.instances[placed.instance].matrix,
            cornersOf(part.meshOf(placed.instance), placed.triangle)) {}

Facet::Facet(const Matrix& placement, const std::array<glm::vec3, 3>& in_mesh)
    : matrix(&placement), sources(in_mesh) {
  const Matrix& m = placement;
  for (size_t k = 0; k < 3; ++k) {
    const glm::vec3 p = sources[k];
    for (int i = 0; i < 3; ++i)
      corners[k][i] = m[i] * p.x + m[4 + i] * p.y + m[8 + i] * p.z + m[12 + i];
  }
  normal = unitOrZero(glm::cross(corners[1] - corners[0], corners[2] - corners[0]));
}

Barycentric::Barycentric(const Facet& facet) : origin(facet.corners[0]) {
  const glm::dvec3 u = facet.corners[1] - origin;
  const glm::dvec3 v = facet.corners[2] - origin;
  const glm::dvec3 across = facet.normal / glm::dot(glm::cross(u, v), facet.normal);
  to_second = glm::cross(v, across);
  to_third = glm::cross(across, u);
}

double mostStretch(const Matrix& matrix) {
  // Gershgorin's bound.
  const glm::dmat3 m(toGlm(matrix));
  const glm::dmat3 products = glm::transpose(m) * m;
  return std::sqrt(
      largest(magnitudes(products[0]) + magnitudes(products[1]) + magnitudes(products[2])));
}

double worstRounding(const Matrix& matrix, float step) {
  return std::numbers::sqrt3 * mostStretch(matrix) * step / 2;
}

bool areParallel(const Facet& a, const Facet& b) {
  return std::abs(glm::dot(a.normal, b.normal)) >= kParallelCosine;
}

Layering judgeLayers(const Facet& a, float a_step, const Facet& b, float b_step) {
  if (std::ranges::is_permutation(a.corners, b.corners)) return Layering::kNone;
  const Range heights = heightsOver(a, b);
  if (!(heights.low <= heights.high)) return Layering::kNone;
  const double cosine = glm::dot(a.normal, b.normal);
  const Lift a_lift(a, a.normal, a_step);
  const Lift b_lift(b, b.normal / cosine, b_step);
  const double a_rounding = worstRounding(*a.matrix, a_step);
  const double b_rounding = worstRounding(*b.matrix, b_step);
  const double noise = a_lift.noise + b_lift.noise;
  const double nearest = std::max(heights.low, -heights.high);  // Negative if they cross.
  const double farthest = std::max(heights.high, -heights.low);

  if (nearest <= noise && farthest <= kCoplanarRoundings * (a_rounding + b_rounding)) {
    // One that faces the same way is a decal, which must not sink. Faces that touch back to back
    // are hidden, and only a far coarser grid opens a gap between them that shows.
    const bool unlike =
        std::max(a_rounding, b_rounding) >= kUnlikeGrids * std::min(a_rounding, b_rounding);
    const bool mirrored = (glm::determinant(glm::dmat3(toGlm(*a.matrix))) < 0) !=
                          (glm::determinant(glm::dmat3(toGlm(*b.matrix))) < 0);
    const bool same_way = (cosine > 0) != mirrored;
    const bool parts = mostChange(a_lift.moves, b_lift.moves) > noise;
    return parts && (same_way || unlike) ? Layering::kSpoilt : Layering::kNone;
  }
  if (nearest < -noise) return Layering::kNone;

  // Where they meet along an edge, like the walls of a pillow, the gap at a centre counts.
  const double gap = nearest > noise ? nearest : farthest / 3;
  if (mostChange(a_lift.moves, b_lift.moves) > kMostChange * gap) return Layering::kSpoilt;
  return gap < kSafeGapRoundings * (a_rounding + b_rounding) ? Layering::kClose : Layering::kNone;
}

}  // namespace meshbake
