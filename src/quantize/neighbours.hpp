#pragma once

#include <span>
#include <vector>

#include "base/box_tree.hpp"
#include "quantize/zones.hpp"

namespace meshbake {

/// Finds the instances near a place without loading their meshes. It knows a mesh that is placed
/// once by the boxes of its runs, and any other by the box of each instance.
class Neighbours {
 public:
  /// `steps` has one per mesh. It is empty for a scene of one zone, which has no use for it.
  Neighbours(const Zones& zones, std::span<const float> steps);

  /// How far from an instance another surface may be a layer of it, as far as its own grid goes.
  [[nodiscard]] double reachOf(uint32_t instance) const;

  /// Calls `visit(instance, box)` for each box, grown by its reach, that overlaps `box`, until it
  /// returns false. Adds to `work` the boxes that it tested.
  template <class Visit>
  bool search(const WideBox& box, uint64_t& work, const Visit& visit) const {
    return tree_.search(boxAround({box.low - origin_, box.high - origin_}), work, [&](uint32_t i) {
      ++work;
      const Box own = boxes_[i].toBox();
      return visit(instances_[i],
                   WideBox{glm::dvec3(own.low) + origin_, glm::dvec3(own.high) + origin_});
    });
  }

 private:
  const Scene& scene_;
  std::span<const float> steps_;
  glm::dvec3 origin_;  ///< Of the boxes, whose floats would be too coarse for a survey's places.
  Array<Box4> boxes_;
  std::vector<uint32_t> instances_;  ///< Per box.
  BoxTree tree_;
};

}  // namespace meshbake
