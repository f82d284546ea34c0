#pragma once

#include "lod/hierarchy.hpp"
#include "pipeline/objects.hpp"
#include "quantize/contacts.hpp"
#include "quantize/precision.hpp"

namespace meshbake {

/// The points of a zone at which an object meets another, or may.
class Pins {
 public:
  /// Both are per mesh of the zone.
  Pins(const ScenePart& zone, PositionLists contacts, PositionLists anchors);

  /// A mesh's finest meshlets, as LOD takes them. `error` is that of its positions.
  [[nodiscard]] lod::LevelPatch toLevel(MeshletPatch part, const SceneObjects& objects,
                                        const MeshPlan& plan, float error) const;

 private:
  HashSet contacts_, anchors_;
};

class PinSearch {
 public:
  /// Searches between the zones. `everywhere` is BakeOptions::lock_borders.
  PinSearch(const Zones& zones, const Neighbours& neighbours, const SceneObjects& objects,
            const Precision& precision, bool everywhere, Room room);

  [[nodiscard]] Pins find(size_t zone, const ScenePart& part) const;

 private:
  ContactSearch contacts_, anchors_;
  bool everywhere_;
};

}  // namespace meshbake
