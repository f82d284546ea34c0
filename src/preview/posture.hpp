#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "meshbake/reader.hpp"
#include "preview/settings.hpp"
#include "preview/shaders/posing.h"

namespace meshbake::preview {

/// The numbers with which shaders/posing.h gives a pack a pose. A posed vertex stays in its mesh's
/// space, so its instance's matrix still applies.
class Posture {
 public:
  Posture(const Pack& pack, const Pose& pose);

  /// For each of MbInfo::morph_targets. The meshlets' spheres hold under these.
  [[nodiscard]] std::span<const float> morphWeights() const { return morph_weights_; }
  [[nodiscard]] std::span<const shading::Affine> joints() const { return joints_; }
  /// Where the joints of one of MbInfo::instances begin; MB_NONE if skinning moves nothing of it.
  /// Otherwise its meshlets' spheres do not hold.
  [[nodiscard]] uint32_t firstJoint(uint32_t instance) const {
    return first_joints_.empty() ? MB_NONE : first_joints_[instance];
  }

 private:
  std::vector<float> morph_weights_;
  std::vector<shading::Affine> joints_;
  std::vector<uint32_t> first_joints_;  ///< Empty if the pack has no skins.
};

}  // namespace meshbake::preview
