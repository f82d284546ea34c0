#pragma once

// What it costs to move a point. A cost is an area times a squared length, and stands for the
// difference in an antialiased picture whose pixels are as large as the *blur*.

#include "lod/layer.hpp"

namespace meshbake::lod {

/// About the size of a pixel at the distance from which the group's replacement is seen.
float estimateBlur(const GroupMesh& mesh);

/// Per point: for the planes of its triangles, the spread of their attributes, and the rims and
/// seams that it lies on. Fills the layers, and marks the points kOnSeam.
Array<Quadric> makeQuadrics(GroupMesh& mesh, std::span<Layer> layers, float blur);

}  // namespace meshbake::lod
