#pragma once

// The partitioner's vector loops. Each is chosen for the CPU at run time.

#include "base/columns.hpp"

namespace meshbake {

/// The vertices that could join a growing cluster.
struct Frontier {
  /// Twice the vertices of the largest meshlet. Candidates beyond it wait for another cluster.
  static constexpr uint32_t kCapacity = 512;
  Columns<kCapacity> positions = {};
  Columns<kCapacity> normals = {};  ///< The worst among the triangles that it would complete.
  Column<kCapacity> factors = {};   ///< Lower for a vertex that completes more.
  uint32_t count = 0;
};

struct Growth {
  glm::vec3 center, axis;
  float rim;  ///< The cosine with the axis down to which a normal is free.
  float cone_cost;
};

/// The vertex with the least factor * distance^2 * (1 + cone_cost * how far its cosine is below
/// the rim).
uint32_t bestVertex(const Frontier& frontier, const Growth& growth);

/// A cluster as the merging step sees it. The radius of the ball around its unit normals is the
/// sine of its cone's half angle, and 1 if it has no cone.
struct Piece {
  Sphere space, normals;
  float vertices, triangles;
};

/// The pieces near a cluster that is being filled.
struct Pool {
  static constexpr uint32_t kCapacity = 64;
  Columns<kCapacity> centers = {}, axes = {};
  Column<kCapacity> radii = {}, spreads = {}, vertices = {}, triangles = {};
  uint32_t count = 0;

  void set(uint32_t i, const Piece& piece) {
    centers.set(i, piece.space.center);
    axes.set(i, piece.normals.center);
    radii[i] = piece.space.radius;
    spreads[i] = piece.normals.radius;
    vertices[i] = piece.vertices;
    triangles[i] = piece.triangles;
  }
};

struct MergeCosts {
  float per_length;  ///< The inverse of the radius that the meshlet is likely to have.
  float per_spread;  ///< For the cone's widening, in the mean over the triangles.
  float vertex_room, triangle_room;
};

/// The piece that is cheapest to add to `cluster`.
uint32_t bestPiece(const Pool& pool, const Piece& cluster, const MergeCosts& costs);

}  // namespace meshbake
