#pragma once

#include <cstdint>
#include <span>

#include "meshbake/scene.hpp"

namespace meshbake {

/// Record `from[i]` of `values` for each i. A record is `width` floats: 2, 3 or 4.
Array<float> gather(std::span<const float> values, size_t width, std::span<const uint32_t> from);

/// Gives `mesh` the `picked` vertices of `source`, which may be the same mesh.
void gatherVertices(const Mesh& source, std::span<const uint32_t> picked, Mesh& mesh);

/// Takes, for each corner, the first corner of its vertex, and leaves the vertex's number instead.
/// Returns each vertex's first corner.
Array<uint32_t> numberVertices(std::span<uint32_t> indices);

}  // namespace meshbake
