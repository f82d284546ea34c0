// Measures the gap from the centre of a triangle to each surface that lies close along it, in the
// source and as decoded. docs/precision.md says which triangles and surfaces those are. Each limit
// here is a little inside the baker's, so that the two need not round alike.

#include "verify/layers.hpp"

#include <algorithm>
#include <optional>

#include "base/box_tree.hpp"
#include "base/matrix.hpp"
#include "unpack/geometry.hpp"
#include "verify/decoded_positions.hpp"

namespace meshbake {
namespace {

constexpr double kMostGapChange = 0.25;
constexpr double kLayerCosine = 0.985;  ///< Of 10 degrees.
/// Of a coordinate: a gap that floats could not hold this many of is no gap.
constexpr double kLeastGap = 0x1p-21;
/// Triangles looked at per measurement, so that a pile of them takes no quadratic time.
constexpr uint64_t kMostLooks = 1024;

/// A source triangle where an instance puts it.
struct Facet {
  uint32_t instance;
  std::array<glm::dvec3, 3> corners;
  glm::dvec3 normal;  ///< Zero if it has no area.
  glm::dvec3 lifts;   ///< Per corner, how far decoding moves it along the normal.
  double least_gap;

  /// The least distance of the other's corners from this plane; negative if it cuts them apart.
  [[nodiscard]] double clearance(const Facet& other) const {
    glm::dvec3 heights;
    for (int k = 0; k < 3; ++k) heights[k] = glm::dot(other.corners[k] - corners[0], normal);
    return std::max(-largest(-heights), -largest(heights));
  }

  /// The barycentric coordinates of a point in its plane.
  [[nodiscard]] glm::dvec3 weightsOf(const glm::dvec3& p) const {
    glm::dvec3 areas;
    for (int k = 0; k < 3; ++k) {
      areas[k] = glm::dot(glm::cross(corners[(k + 1) % 3] - p, corners[(k + 2) % 3] - p), normal);
    }
    return areas / (areas.x + areas.y + areas.z);
  }

  [[nodiscard]] glm::dvec3 centre() const { return (corners[0] + corners[1] + corners[2]) / 3.0; }
};

struct Gap {
  double source, decoded;
};

/// From the centre of `a` along its normal to `b`, if that is a layer apart from it.
std::optional<Gap> gapBetween(const Facet& a, const Facet& b) {
  const double cosine = glm::dot(a.normal, b.normal);
  if (!(std::abs(cosine) >= kLayerCosine)) return {};
  if (!(std::max(a.clearance(b), b.clearance(a)) > a.least_gap + b.least_gap)) return {};
  const double gap = glm::dot(b.corners[0] - a.centre(), b.normal) / cosine;
  const glm::dvec3 weights = b.weightsOf(a.centre() + gap * a.normal);
  if (!(largest(-weights) <= 0)) return {};
  const double change = glm::dot(weights, b.lifts) / cosine - glm::dot(a.lifts, glm::dvec3(1)) / 3;
  return Gap{std::abs(gap), gap < 0 ? -(gap + change) : gap + change};
}

class LayerChecker {
 public:
  LayerChecker(Checks& checks, const Scene& source, std::span<const uint32_t> numbers)
      : checks_(checks), source_(source), numbers_(numbers), decoded_(numbers.size()) {
    parallelFor(numbers.size(), [&](size_t m) {
      if (numbers[m] != MB_NONE) decoded_[m] = DecodedPositions(checks, numbers[m]);
    });
  }

  void check() {
    std::vector<Facet> facets;
    for (uint32_t i = 0; i < source_.instances.size(); ++i) {
      const uint32_t mesh = source_.instances[i].mesh;
      if (numbers_[mesh] == MB_NONE) continue;
      if (facets.size() + source_.meshes[mesh].triangleCount() > kMostLooks) return;
      for (size_t t = 0; t < source_.meshes[mesh].triangleCount(); ++t)
        facets.push_back(facet(i, t));
    }
    for (const Facet& a : facets) {
      for (const Facet& b : facets) compare(a, b);
    }
  }

 private:
  [[nodiscard]] Facet facet(uint32_t instance, size_t triangle) const {
    const uint32_t index = source_.instances[instance].mesh;
    const Mesh& mesh = source_.meshes[index];
    const glm::dmat4 matrix = toGlm(source_.instances[instance].matrix);
    Facet facet = {instance, {}, {}, {}, 0};
    std::array<glm::dvec3, 3> moves;
    glm::dvec3 reach(0);
    for (size_t k = 0; k < 3; ++k) {
      const float* values = &mesh.positions[size_t{3} * mesh.indices[3 * triangle + k]];
      const MbFloat3 p = {values[0], values[1], values[2]};
      facet.corners[k] = matrix * glm::dvec4(toDouble(p), 1);
      moves[k] = toDouble(decoded_[index].expected(p)) - toDouble(p);
      reach = glm::max(reach, glm::abs(toDouble(p)));
    }
    const auto& [a, b, c] = facet.corners;
    facet.normal = unitOrZero(glm::cross(b - a, c - a));
    const glm::dvec3 slopes = facet.normal * glm::dmat3(matrix);
    for (int k = 0; k < 3; ++k) facet.lifts[k] = glm::dot(slopes, moves[k]);
    facet.least_gap = kLeastGap * (glm::dot(glm::abs(slopes), reach) + kLeastGap * glm::length(a));
    return facet;
  }

  void compare(const Facet& a, const Facet& b) {
    const std::optional<Gap> gap = gapBetween(a, b);
    if (!gap || std::abs(gap->decoded - gap->source) <= kMostGapChange * gap->source) return;
    const glm::dvec3 p = a.centre();
    const auto mesh_of = [&](const Facet& f) { return source_.instances[f.instance].mesh; };
    checks_.report(Rule::kSourceLayers, numbers_[mesh_of(a)],
                   foldHash(hashPoint(toFloat(p)), hashPoint(toFloat(b.centre()))),
                   "at ({:.7g}, {:.7g}, {:.7g}) it lies {:.3g} from a surface of \"{}\" in the "
                   "source, but {:.3g} in the pack",
                   p.x, p.y, p.z, gap->source, source_.meshes[mesh_of(b)].name, gap->decoded);
  }

  Checks& checks_;
  const Scene& source_;
  std::span<const uint32_t> numbers_;
  std::vector<DecodedPositions> decoded_;  ///< Per mesh of the source.
};

}  // namespace

void checkLayers(Checks& checks, const Scene& source, std::span<const uint32_t> numbers) {
  // A step that the user gave is the user's choice, and a lossless pack moves nothing.
  const std::string_view settings = checks.pack.info().settings;
  if (settings.find("position-step=auto") == std::string_view::npos ||
      (checks.pack.info().flags & MB_PACK_LOSSLESS) != 0) {
    return;
  }
  LayerChecker(checks, source, numbers).check();
}

}  // namespace meshbake
