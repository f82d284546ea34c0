#pragma once

// Generating normals and tangents. Both split vertices where they must, and keep triangle order.

#include <span>

#include "meshbake/scene.hpp"

namespace meshbake::import {

struct Smoothing {
  /// An edge is hard if its faces' normals differ by more than this. At 0 every edge is.
  float crease_degrees = 180;
  /// Per triangle, or empty. An edge is also hard between two groups, and all round group 0.
  std::span<const uint32_t> groups;
  /// Whether groups are sets of bits, as in FBX: faces that share a bit are in one group.
  bool masks = false;
};

/// Whether an attribute was made for a mesh's normals, and so goes with them.
inline bool dependsOnNormals(MbSemantic semantic) {
  return semantic == MB_NORMAL || semantic == MB_TANGENT || semantic == MB_MORPH_NORMAL ||
         semantic == MB_MORPH_TANGENT;
}

/// Gives a normal to each corner whose normal is missing or zero: the mean of the faces that it
/// reaches without crossing a hard edge, weighted by their angles.
void fillNormals(Mesh& mesh, const Smoothing& smoothing);

/// Adds tangents as MikkTSpace defines them (Mikkelsen, "Simulation of Wrinkled Surfaces
/// Revisited", 2008). The mesh must have normals and that UV set. See Faces for `quad_starts`.
void generateTangents(Mesh& mesh, uint32_t uv_set, std::span<const uint8_t> quad_starts = {});

}  // namespace meshbake::import
