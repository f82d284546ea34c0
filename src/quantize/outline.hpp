#pragma once

#include <array>
#include <span>
#include <vector>

#include "quantize/outer_objects.hpp"
#include "quantize/topology.hpp"
#include "quantize/zones.hpp"

namespace meshbake {

/// Finds the hashPosition() of each vertex at which the model could meet a tile in another pack:
/// those of the open borders that run around it or end it, and of the flat sides that cut it off.
class OutlineSearch {
 public:
  /// `matrix_ids` is from findMatrixIds(), and `steps` has one per mesh.
  OutlineSearch(const Zones& zones, std::span<const uint32_t> matrix_ids,
                std::span<const float> steps, Room room);

  /// Call for each zone, for any number at once. Returns those of the objects that it has whole.
  PositionLists within(size_t zone, const ScenePart& part, std::span<const Topology> topologies);
  /// Then those of the others.
  PositionLists across();

  struct Point {
    glm::vec3 position;
    /// Whether the grid welds it to another, as along a seam whose sides differ by rounding.
    bool welded;
    uint64_t balance;  ///< Zero where meshes close each other.
  };
  using Edge = std::array<uint32_t, 2>;

 private:
  /// What one zone has of an object's outline, while it waits for the others.
  struct Share {
    uint32_t object;
    Shelved<Point> points;
    Shelved<Edge> edges;
    std::array<Shelved<uint64_t>, 6> walls;
  };

  std::span<const float> steps_;
  Room room_;
  std::vector<OuterObject> objects_;
  std::vector<uint32_t> object_of_;         ///< Per mesh, or MB_NONE.
  std::vector<std::vector<Share>> shares_;  ///< Per zone.
};

}  // namespace meshbake
