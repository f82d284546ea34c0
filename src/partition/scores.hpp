#pragma once

// The partitioner's vector loops. Each is chosen for the CPU at run time.

#include "base/columns.hpp"

namespace meshbake {

/// The vertices that could join a growing cluster.
struct Frontier {
  static constexpr uint32_t kCapacity = 512;
  Columns<kCapacity> positions = {};
  Columns<kCapacity> normals = {};  ///< The mean over the triangles that the vertex would complete.
  Column<kCapacity> factors = {};   ///< Lower for a vertex that completes more.
  uint32_t count = 0;
};

/// The vertex with the least factor * distance^2 * (1 + cone_cost * (1 - normal . axis)).
uint32_t bestVertex(const Frontier& frontier, const glm::vec3& center, const glm::vec3& axis,
                    float cone_cost);

/// A cluster as the merging step sees it. The radius of the ball around its unit normals is the
/// sine of its cone's half angle, and 1 if it has no cone.
struct Piece {
  Sphere space, normals;
  float vertices, triangles;
};

/// The pieces near a cluster that is being filled.
struct Pool {
  static constexpr uint32_t kCapacity = 256;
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
  float per_length;    ///< For each unit by which the sphere grows.
  float per_distance;  ///< For each unit between the centres.
  float per_spread;    ///< For the cone's widening, in the mean over the triangles.
  float misfit;        ///< For a piece that is larger than the room.
  float vertex_room, triangle_room;
};

/// The piece that is cheapest to add to `cluster`.
uint32_t bestPiece(const Pool& pool, const Piece& cluster, const MergeCosts& costs);

}  // namespace meshbake
