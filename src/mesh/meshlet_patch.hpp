#pragma once

// The unit of parallel work between welding and encoding.

#include "mesh/meshlets.hpp"
#include "mesh/patch.hpp"
#include "mesh/vertex_layout.hpp"

namespace meshbake {

/// How a mesh of the scene is stored.
struct MeshPlan {
  uint32_t source = 0;  ///< Its index in the scene; MB_NONE for an assembly's.
  MbMesh record = {};   ///< Only its flags, box, step, error and grids are set.
  VertexLayout layout;

  /// With the position.
  [[nodiscard]] uint32_t attributeCount() const {
    return static_cast<uint32_t>(layout.fields.size() + 1);
  }
};

/// Meshlets over a patch, with their bounds.
struct MeshletPatch {
  uint32_t mesh = 0;  ///< An index of the plans.
  Patch patch;
  Meshlets meshlets;
  Array<MbCullRecord> cull;
};

/// Per vertex, how far morph targets can move it; empty if the mesh has none.
Array<float> morphReaches(const Patch& patch, const VertexLayout& layout);

}  // namespace meshbake
