#pragma once

#include "base/owner_table.hpp"
#include "lod/hierarchy.hpp"
#include "pipeline/objects.hpp"
#include "quantize/precision.hpp"

namespace meshbake {

/// The points at which an object meets another, or may.
class Pins {
 public:
  /// `everywhere` is BakeOptions::lock_borders.
  Pins(const Scene& scene, const Survey& survey, const SceneObjects& objects,
       const Precision& precision, bool everywhere);

  /// A mesh's finest meshlets, as LOD takes them. `error` is that of its positions.
  [[nodiscard]] lod::LevelPatch toLevel(MeshletPatch part, const MeshPlan& plan, float error) const;

 private:
  const SceneObjects& objects_;
  HashSet contacts_, anchors_;
};

}  // namespace meshbake
