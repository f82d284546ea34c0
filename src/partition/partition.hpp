#pragma once

#include <span>

#include "base/geometry.hpp"
#include "mesh/meshlets.hpp"
#include "meshbake/bake.hpp"

namespace meshbake {

/// As in BakeOptions.
struct PartitionOptions {
  uint32_t max_vertices = 64;
  uint32_t max_triangles = 126;
  Strategy strategy = Strategy::kGrow;
  float cone_weight = 0.25F;
  bool keep_order = false;
  bool refine = false;  ///< Trade triangles between neighbouring meshlets afterwards.
};

/// For a mesh with these MB_MESH_* flags: one without cones gains nothing from meshlets that face
/// one way.
inline PartitionOptions partitionOptionsFor(uint32_t mesh_flags, const BakeOptions& options) {
  return {options.max_vertices, options.max_triangles,
          options.strategy,     mesh_flags == 0 ? options.cone_weight : 0,
          options.keep_order,   options.effort == Effort::kMax};
}

/// Splits triangles, each with three different indices, into meshlets. It is meant for a chunk of
/// up to some 100,000 triangles, and its result does not depend on the CPU.
Meshlets partition(std::span<const uint32_t> indices, std::span<const glm::vec3> positions,
                   const PartitionOptions& options);

}  // namespace meshbake
