#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "base/owner_table.hpp"
#include "quantize/neighbours.hpp"

namespace meshbake {

struct CellBlock;

/// Takes a mesh of the scene and one of its positions, and gives the position to compare.
using Rounding = std::function<glm::vec3(uint32_t, glm::vec3)>;

/// Finds each vertex that some instance puts within about `reach`, in world units, of a vertex of
/// an instance with another owner. Call claim() for each zone that reachesOut(), then join(), and
/// only then across(). Zones may be searched at once.
class ContactSearch {
 public:
  /// `owners` has a number below the count of instances for each. The first two must outlive this.
  ContactSearch(const Zones& zones, const Neighbours& neighbours, std::vector<uint32_t> owners,
                double reach, Rounding round = {});

  /// Once a scene places over 4 times the vertices that it stores, and over a million, each mesh
  /// takes part through its first instances only. A crack could then open unseen at its borders.
  [[nodiscard]] bool skipsSome(const MeshSurvey& mesh) const { return mesh.instances > cap_; }

  /// Adds the contacts that a zone has within itself.
  void within(const ScenePart& zone, PositionLists& found) const;

  [[nodiscard]] bool reachesOut(size_t zone) const { return !regions_[zone].empty(); }
  void claim(size_t zone, const ScenePart& part, Shelf* shelf);
  void join(uint64_t room);
  [[nodiscard]] bool meetsOthers(size_t zone) const { return meets_[zone] != 0; }
  /// Adds the contacts that a zone has with others.
  void across(size_t zone, const ScenePart& part, PositionLists& found) const;

 private:
  static constexpr size_t kBuckets = 64;
  /// Where an instance could meet one of another zone.
  struct Region {
    uint32_t instance;  ///< Among its zone's.
    WideBox cells;
  };

  [[nodiscard]] std::vector<Region> findRegions(size_t zone) const;
  /// In world space, however its vertices are rounded.
  [[nodiscard]] WideBox boxOf(uint32_t instance) const;
  /// Among a zone's, those that take part.
  [[nodiscard]] std::vector<uint32_t> chooseInstances(std::span<const uint32_t> sources) const;
  [[nodiscard]] std::vector<CellBlock> listRegions(size_t zone, const ScenePart& part) const;

  const Zones& zones_;
  const Neighbours& neighbours_;
  std::vector<uint32_t> owners_;
  double reach_;
  Rounding round_;
  uint64_t cap_;  ///< On the instances of a mesh.
  std::vector<std::vector<Region>> regions_;
  /// Per zone, cells with their owners in the low bits, sorted by a part of their hash.
  std::vector<std::array<Shelved<uint64_t>, kBuckets>> claims_;
  std::vector<uint8_t> meets_;
  HashSet shared_;  ///< The cells that several owners claim.
};

}  // namespace meshbake
