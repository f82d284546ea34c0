#pragma once

#include <span>
#include <vector>

#include "base/geometry.hpp"
#include "meshbake/scene.hpp"

namespace meshbake {

/// About as many triangles as a chunk has at most. Its working set then fits a core's cache.
inline constexpr size_t kChunkTriangles = 32768;

/// A mesh's triangles, cut into parts that bake on their own. The cut depends on the mesh alone.
struct Chunks {
  Array<uint32_t> order;       ///< The triangles, chunk by chunk; empty if that is 0, 1, 2, ...
  std::vector<size_t> starts;  ///< Into that order, with its end last.

  [[nodiscard]] size_t size() const { return starts.size() - 1; }
};

/// Chunks are compact in space and keep the source's order, or are runs of it if `consecutive`.
Chunks cutIntoChunks(const Mesh& mesh, bool consecutive);

/// A point and what it stands for.
struct Sample {
  glm::vec3 place;
  uint32_t id;
};

/// The axis along which the middle samples lie farthest apart, so that a cut through them meets
/// the least. The longest side of their box would slice a thin layer under a tall stem.
int sparsestAxis(std::span<const Sample> samples);

/// Moves the `count` samples that are lowest along the axis to the front, and the next lowest
/// right after them.
void splitSamples(std::span<Sample> samples, size_t count, int axis);

}  // namespace meshbake
