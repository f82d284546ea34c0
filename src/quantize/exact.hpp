#pragma once

#include "quantize/contacts.hpp"
#include "quantize/layers.hpp"
#include "quantize/outline.hpp"
#include "quantize/precision.hpp"

namespace meshbake {

/// Finds the positions that the grids would do harm to: see docs/precision.md.
class ExactSearch {
 public:
  /// `matrix_ids` is from findMatrixIds(). All must outlive this.
  ExactSearch(const Zones& zones, const Neighbours& neighbours,
              std::span<const uint32_t> matrix_ids, Precision& precision, Room room);

  /// Call for each zone, for any number at once.
  void look(size_t zone, const ScenePart& part);
  /// Searches between the zones, and gives the precision its exact positions.
  void finish();

 private:
  void keep(size_t zone, PositionLists found);

  const Zones& zones_;
  Precision& precision_;
  Room room_;
  std::vector<uint32_t> grid_ids_;
  ContactSearch contacts_;
  LayerSearch layers_;
  OutlineSearch outline_;
  std::vector<PositionLists> found_;  ///< Per zone.
};

}  // namespace meshbake
