#pragma once

#include <vector>

#include "mesh/patch.hpp"

namespace meshbake {

/// A mesh's triangles, cut into parts that bake on their own. The cut depends on the mesh alone.
struct Chunks {
  Array<uint32_t> order;       ///< The triangles, chunk by chunk; empty if that is 0, 1, 2, ...
  std::vector<size_t> starts;  ///< Into that order, with its end last.

  [[nodiscard]] size_t size() const { return starts.size() - 1; }
};

/// Chunks are compact in space and keep the source's order, or are runs of it if `consecutive`.
Chunks cutIntoChunks(const Mesh& mesh, bool consecutive);

}  // namespace meshbake
