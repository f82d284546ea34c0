#pragma once

// How good a pack's meshlets are, in the measures that the benchmark, `tune` and reports share.

#include <cstdint>
#include <span>

#include "meshbake/unpack.hpp"

namespace meshbake {

/// All but bits_per_triangle are of level 0. R is half the diagonal of the scene's box.
/// vertices_per_triangle, radius and cone_culled count a mesh once per instance, as it is drawn.
struct Figures {
  uint64_t triangles = 0;  ///< As stored: a mesh with several instances counts once.
  uint64_t meshlets = 0;
  double vertex_fill = 0;    ///< Mean vertexCount over its limit.
  double triangle_fill = 0;  ///< Mean primCount over its limit.
  double vertices_per_triangle = 0;
  double radius = 0;  ///< Mean radius of the meshlets' spheres in the world, over R.
  /// The share of triangles in meshlets that the cone test rejects, averaged over 64 eyes spread
  /// evenly on a sphere of radius 3R around the box's centre.
  double cone_culled = 0;
  double bits_per_triangle = 0;  ///< The whole file over `triangles`.
};

Figures measure(const PackFile& file);

/// The same for meshlets from any source. Of `info` it reads the instances, the limits and
/// file_bytes; of `unpacked` the meshes, meshlets, bounds, lod and positions.
Figures measure(const MbInfo& info, const UnpackedPack& unpacked);

}  // namespace meshbake
