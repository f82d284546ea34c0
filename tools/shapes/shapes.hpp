#pragma once

// Meshes and scenes made on the spot.

#include <cstdint>

#include "meshbake/scene.hpp"

namespace meshbake {

/// A closed, bumpy torus about 3 units wide, of 2 * around * across triangles. With `attributes` it
/// has smooth normals, and UVs with two seams.
Mesh torus(uint32_t around, uint32_t across, bool attributes = false);

/// An open, hilly unit square in the XZ plane that faces up, of 2 * side * side triangles.
Mesh terrain(uint32_t side);

/// A box of 12 triangles with a normal per face.
Mesh box(std::array<float, 3> low, std::array<float, 3> high);

/// Loose squares of side `size`, turned every way, in a unit cube.
Mesh leaves(uint32_t count, float size);

/// A flat disc of triangles around one vertex.
Mesh fan(uint32_t spokes);

/// The same surface with three vertices of its own per triangle, and face normals.
Mesh flatShaded(const Mesh& mesh);

/// The same triangles in a random order.
Mesh shuffled(Mesh mesh, uint32_t seed);

/// Adds `more`, which has the same attributes, to `mesh`.
void append(Mesh& mesh, const Mesh& more);

/// Each mesh placed once, at the origin, with one single-sided material.
Scene sceneOf(std::vector<Mesh> meshes);

}  // namespace meshbake
