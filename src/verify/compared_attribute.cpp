#include "verify/compared_attribute.hpp"

#include <algorithm>
#include <cmath>

#include "base/geometry.hpp"
#include "compiler/hints.hpp"
#include "meshbake/export.hpp"
#include "unpack/geometry.hpp"

namespace meshbake {
// The source's value is given as the format defines it: weights that sum to one, and directions
// of unit length.
inline ComparedAttribute::Value ComparedAttribute::value(bool is_source, size_t vertex) const {
  const size_t width = mbComponentCount(static_cast<MbSemantic>(stored.semantic));
  const float* from = &(is_source ? source : decoded)[width * vertex];
  Value v = {from[0], from[1], width > 2 ? from[2] : 0, width > 3 ? from[3] : 0};
  if (!is_source) return v;
  if (stored.encoding == MB_ENCODING_OCTAHEDRAL) {
    if (v[0] == 0 && v[1] == 0 && v[2] == 0) v[2] = 1;
    if (width == 4) v[3] = v[3] < 0 ? -1 : 1;
  } else if (!weight_sets.empty()) {
    double total = 0;
    for (const std::span<const float> set : weight_sets) {
      for (const float weight : set.subspan(4 * vertex, 4)) total += std::max(weight, 0.0F);
    }
    for (double& weight : v) weight = total > 0 ? std::max(weight, 0.0) / total : 0;
    if (total == 0 && source.data() == weight_sets[0].data()) v[0] = 1;
  }
  return v;
}

uint64_t ComparedAttribute::roundedHash(bool is_source, size_t vertex) const {
  Value v = value(is_source, vertex);
  double scale =
      stored.encoding == MB_ENCODING_FLOAT || stored.semantic == MB_CUSTOM ? 0 : 1 / step;
  if (stored.encoding == MB_ENCODING_OCTAHEDRAL) {
    // On the unit octahedron the four faces below fold out of the square's corners. The square's
    // rim meets itself there, so only the signs of components that do not round to zero count.
    const double limit = std::rint(scale);
    const double to_cells = limit / (std::abs(v[0]) + std::abs(v[1]) + std::abs(v[2]));
    const double fold = std::max(-v[2] * to_cells, 0.0);
    const double u = std::rint(std::abs(v[0]) * to_cells + fold);
    const double w = std::rint(std::abs(v[1]) * to_cells + fold);
    const double below = std::max(u + w - limit, 0.0);
    v = {std::copysign(u - below, v[0]), std::copysign(w - below, v[1]), below, v[3]};
    scale = 0;
  }
  uint64_t hash = 0;
  for (const double part : v) {
    const double rounded = (scale == 0 ? part : std::rint(part * scale)) + 0.0;
    hash = mixHash(hash, std::bit_cast<uint64_t>(rounded));
  }
  return hash;
}

MESHBAKE_FLATTEN void ComparedAttribute::foldRounded(bool is_source, size_t first,
                                                     std::span<uint64_t> hashes) const {
  for (uint64_t& hash : hashes) hash = foldHash(hash, roundedHash(is_source, first++));
}

bool ComparedAttribute::agrees(size_t decoded_vertex, size_t source_vertex) const {
  const Value ours = value(false, decoded_vertex);
  const Value theirs = value(true, source_vertex);
  if (stored.encoding == MB_ENCODING_FLOAT) return ours == theirs;
  if (stored.encoding == MB_ENCODING_OCTAHEDRAL) {
    // Half a step in both components moves a point of the octahedron by up to sqrt(1.5) steps, and
    // its faces are 1 / sqrt(3) from the centre.
    const glm::dvec3 direction = glm::normalize(glm::dvec3(theirs[0], theirs[1], theirs[2]));
    return ours[3] == theirs[3] &&
           glm::distance(direction, glm::dvec3(ours[0], ours[1], ours[2])) <= 2.13 * step + 1e-6;
  }
  // Weights give way by up to a whole step, so that they sum to one. Custom values are on a grid
  // only if the source's are.
  const double tolerance = stored.semantic == MB_CUSTOM ? 0 : weight_sets.empty() ? step / 2 : step;
  return std::ranges::equal(ours, theirs, [&](double a, double b) {
    return std::abs(a - b) <= tolerance + std::abs(a) * 0x1p-22;
  });
}

std::string ComparedAttribute::label() const {
  return attributeLabel(stored);
}

std::vector<ComparedAttribute> compareAttributes(Checks& checks, uint32_t mesh,
                                                 const Mesh& source) {
  const MbMesh& record = checks.pack.meshes()[mesh];
  std::vector<ComparedAttribute> compared;
  std::vector<std::span<const float>> weight_sets;
  std::vector<bool> found(source.attributes.size());
  for (const MbAttribute& a : checks.pack.attributes(record).subspan(1)) {
    const auto semantic = static_cast<MbSemantic>(a.semantic);
    const auto theirs = std::ranges::find_if(source.attributes, [&](const Attribute& other) {
      return other.semantic == semantic && other.index == a.index;
    });
    if (theirs == source.attributes.end()) {
      checks.report(Rule::kSourceScene, mesh, 0,
                    "the source has no {}; if the bake generated it, give the same options here",
                    attributeLabel(a));
      continue;
    }
    found[theirs - source.attributes.begin()] = true;
    if (semantic == MB_WEIGHTS) weight_sets.emplace_back(theirs->values);
    compared.push_back({a,
                        semantic == MB_MORPH_POSITION ? record.position_step : a.step,
                        attributeValues(checks.pack, checks.unpacked, mesh, semantic, a.index),
                        theirs->values,
                        {}});
  }
  for (ComparedAttribute& a : compared) {
    if (a.stored.semantic == MB_WEIGHTS && a.stored.encoding == MB_ENCODING_GRID) {
      a.weight_sets = weight_sets;
    }
  }
  for (size_t i = 0; i < found.size(); ++i) {
    const Attribute& a = source.attributes[i];
    if (found[i] || !checks.wasAskedFor(a)) continue;
    checks.report(Rule::kSourceScene, mesh, 0, "the pack lacks the source's {}",
                  attributeLabel({a.semantic, a.index, 0, 0, 0}));
  }
  return compared;
}

}  // namespace meshbake
