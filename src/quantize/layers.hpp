#pragma once

#include <span>
#include <vector>

#include "quantize/layer_spread.hpp"
#include "quantize/neighbours.hpp"
#include "quantize/topology.hpp"

namespace meshbake {

/// Finds the hashPosition() of each corner of the triangles that lie so close along another surface
/// that rounding would spoil their gap.
class LayerSearch {
 public:
  /// `grid_ids` is from findGridIds(), and `steps` has one per mesh. All must outlive this.
  LayerSearch(const Zones& zones, const Neighbours& neighbours, std::span<const uint32_t> grid_ids,
              std::span<const float> steps, Room room);

  /// Call for each zone, for any number at once.
  std::vector<uint64_t> within(size_t zone, const ScenePart& part,
                               std::span<const Topology> topologies, const TriangleIndex& index);
  /// Then those of layers that lie in several zones.
  PositionLists across();

  /// The scene is so crowded that the search would take more than linear time.
  [[nodiscard]] bool gaveUp() const { return work_.isSpent(); }

 private:
  /// A probe, by the scene's numbers, that can look into meshes without its own.
  struct Visitor {
    Probe probe;
    std::array<glm::vec3, 3> corners;
  };
  /// The probes of one search that come near to some instances of one zone.
  struct Errand {
    uint32_t zone;
    std::vector<uint32_t> instances;
    Shelved<Visitor> visitors;
  };
  /// What a search of a part leaves to be done.
  struct Outbox {
    std::vector<Errand> errands;
    std::vector<uint64_t> keys;  ///< Of those probes that it made as it spread.
  };
  /// Instances of two zones, and the probes that found a layer between them.
  struct Meeting {
    std::vector<uint32_t> instances;
    std::vector<Probe> probes;
  };
  struct Hit {
    Probe probe;
    uint32_t other;
  };

  void send(const ScenePart& part, std::span<const Probe> probes, bool are_first, Outbox& outbox);
  [[nodiscard]] ScenePart load(std::vector<uint32_t> instances);
  [[nodiscard]] bool meets(const Visitor& visitor, const Facet& ours, const ScenePart& part,
                           TriangleIndex::Near near) const;
  std::vector<Hit> runErrands(std::span<Errand> errands, std::vector<uint32_t> instances);
  std::vector<Meeting> findMeetings();

  const Zones& zones_;
  const Neighbours& neighbours_;
  std::span<const uint32_t> grid_ids_;
  std::span<const float> steps_;
  Room room_;
  LayerWork work_;
  std::vector<Outbox> outboxes_;  ///< Of the last round of searches.
  std::vector<uint64_t> sent_;    ///< Sorted: the keys of those before.
};

}  // namespace meshbake
