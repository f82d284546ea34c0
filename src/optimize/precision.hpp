#pragma once

// Chooses how positions are quantized. Every grid is anchored at its mesh's origin, and meshes
// with one matrix share a step, so equal source positions decode to equal positions.

#include <cmath>
#include <span>
#include <vector>

#include "base/owner_table.hpp"
#include "meshbake/bake.hpp"
#include "optimize/survey.hpp"

namespace meshbake {

/// Rounds to the nearest whole number, ties to even; `value` must fit.
inline int32_t roundToInt(double value) {
  return static_cast<int32_t>(std::bit_cast<uint64_t>(value + 0x1.8p52));
}

inline glm::ivec3 cellOf(glm::vec3 position, float step) {
  const glm::dvec3 place = glm::dvec3(position) / double{step};
  return {roundToInt(place.x), roundToInt(place.y), roundToInt(place.z)};
}

inline glm::vec3 snapToGrid(glm::vec3 position, float step) {
  return glm::vec3(cellOf(position, step)) * step;
}

struct Precision {
  std::vector<float> steps;  ///< Per mesh.
  double world_step = 0;  ///< The step that the scene's size and detail call for, in world units.
  bool all_exact = false;
  HashSet exact;  ///< The source positions that stay off the grid.

  /// The position that a reader will get.
  [[nodiscard]] glm::vec3 decoded(glm::vec3 source, float step) const {
    return all_exact || exact.contains(hashPosition(source)) ? source : snapToGrid(source, step);
  }
};

/// `frames` is from findFrames(). Throws Error if the options' step is too fine for a mesh.
Precision choosePrecision(const Scene& scene, const Survey& survey,
                          std::span<const uint32_t> frames, const BakeOptions& options);

}  // namespace meshbake
