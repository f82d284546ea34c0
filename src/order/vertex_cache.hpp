#pragma once

#include <span>

#include "meshbake/array.hpp"

namespace meshbake {

/// Reorders triangles for a post-transform vertex cache, keeping each one's corners as they are.
///
/// As in Forsyth's "Linear-Speed Vertex Cache Optimisation" (2006), a vertex scores by its place in
/// a modelled cache and by how few triangles it has left. As in Tipsify (Sander, Nehab and Barczak
/// 2007), each step emits all the triangles of the best vertex, which saves scoring triangles.
Array<uint32_t> optimizeVertexCache(std::span<const uint32_t> indices, size_t vertex_count);

}  // namespace meshbake
