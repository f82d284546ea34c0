#pragma once

// A batch is the unit of parallel work between welding and encoding.

#include "optimize/patch.hpp"
#include "optimize/vertex_format.hpp"
#include "partition/partition.hpp"

namespace meshbake {

/// How a mesh of the scene is stored.
struct MeshPlan {
  uint32_t source = 0;  ///< Its index in the scene.
  MbMesh record = {};   ///< Only its flags, box, step, error and grids are set.
  VertexFormat format;
};

/// Meshlets over a patch, with their bounds.
struct Batch {
  uint32_t mesh = 0;  ///< An index of the plans.
  Patch patch;
  Meshlets meshlets;
  Array<MbCullRecord> cull;
};

/// A mesh without cones gains nothing from meshlets that face one way.
PartitionOptions partitionOptionsFor(const MeshPlan& plan, const BakeOptions& options);

/// Sets `cull`, with spheres that cover the morph targets.
void addBounds(Batch& batch, const MeshPlan& plan);

}  // namespace meshbake
