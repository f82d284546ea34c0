#pragma once

#include "lod/charts.hpp"

namespace meshbake::lod {

/// A group with fewer triangles.
struct Collapsed {
  Shape shape;
  Array<uint32_t> heirs;  ///< Per triangle, itself if it is alive, else one that is near its place.
  Array<uint8_t> moved;   ///< Per point.
  std::vector<glm::vec3> positions;  ///< Per point that moved, in the object's space.
  std::vector<float> rooms;          ///< Per point, as in PointHistory.
  uint32_t triangles;
  uint32_t vanished;  ///< Connected parts of which nothing is left.
  float visibility;   ///< The size at which the dearest collapse begins to show.
};

/// Collapses the cheapest edges, never moving a locked point, until about two fifths of the
/// triangles are left or none can go. It joins the layers' wedges as it goes.
Collapsed collapseEdges(const GroupMesh& mesh, const Charts& charts, std::span<Layer> layers,
                        Array<Quadric> quadrics);

}  // namespace meshbake::lod
