#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "preview/model.hpp"
#include "preview/shaders/gpu_frame.h"
#include "preview/vulkan/pipelines.hpp"

namespace meshbake::preview {

/// A model's Tables on the GPU.
class ResidentScene {
 public:
  /// Throws Error if the field has more triangles than a sample can tell apart.
  ResidentScene(const Device& device, const Model& model, const Settings& settings);

  /// Whether it has that pose, and hides the same.
  [[nodiscard]] bool serves(const Settings& settings) const {
    return settings.pose == pose_ && settings.hidden == hidden_;
  }
  /// A frame with only the fields set that tell of the scene.
  [[nodiscard]] const shared::GpuFrame& frame() const { return frame_; }
  [[nodiscard]] const Variant& variant() const { return variant_; }
  [[nodiscard]] uint32_t depth() const { return depth_; }
  [[nodiscard]] uint64_t bytes() const;
  /// Whether samples hold depths as exactly as the hardware's depth buffer.
  [[nodiscard]] bool hasExactDepths() const;

  /// For the instances that make such fragments in a view, a bit for each value of their kClockwise
  /// and kDoubleSided bits.
  [[nodiscard]] uint32_t sidesWith(uint32_t fragments, uint32_t view) const;

 private:
  Pose pose_;
  std::vector<uint32_t> hidden_;
  std::vector<Buffer> buffers_;
  shared::GpuFrame frame_{};
  Variant variant_;
  uint32_t depth_;
  std::set<std::pair<uint32_t, uint32_t>> kinds_;  ///< Of instances: a material's flags, and sides.
};

}  // namespace meshbake::preview
