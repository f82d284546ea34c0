#pragma once

// Chooses how positions are quantized: see docs/precision.md. Meshes with one matrix decode a
// source position that they share to the same bits, because they share a grid or it stays exact.

#include <cmath>
#include <span>
#include <vector>

#include "base/owner_table.hpp"
#include "mesh/grid.hpp"
#include "meshbake/bake.hpp"
#include "quantize/survey.hpp"

namespace meshbake {

struct Precision {
  std::vector<float> steps;  ///< Per mesh.
  double contact_step = 0;   ///< The power of two below `world_step`.
  double world_step = 0;  ///< The step that the scene's size and detail call for, in world units.
  bool all_exact = false;
  bool any_exact = false;
  bool needs_search = false;  ///< Whether the grids are the default's, which keep some exact.
  HashSet exact;              ///< The source positions that stay off the grid.

  [[nodiscard]] bool keeps(glm::vec3 source) const {
    return all_exact || exact.contains(hashPosition(source));
  }
  /// The position that a reader will get.
  [[nodiscard]] glm::vec3 decoded(glm::vec3 source, float step) const {
    return keeps(source) ? source : snapToGrid(source, step);
  }
};

/// Leaves the exact vertices to ExactSearch. `matrix_ids` is from findMatrixIds(). Throws Error if
/// the options' step is too fine for a mesh.
Precision choosePrecision(const Scene& scene, const Survey& survey,
                          std::span<const uint32_t> matrix_ids, const BakeOptions& options);

}  // namespace meshbake
