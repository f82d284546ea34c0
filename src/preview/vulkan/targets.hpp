#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "preview/shaders/gpu_frame.h"
#include "preview/vulkan/device.hpp"

namespace meshbake::preview {

/// All that a frame draws into, and so has the picture's size.
struct Targets {
  Targets(const Device& device, Size picture_size);

  [[nodiscard]] uint64_t pixels() const { return uint64_t{size.width} * size.height; }
  [[nodiscard]] uint64_t bytes() const;
  /// Sets the fields of a frame that tell of these, but for its veils.
  void link(shared::GpuFrame& frame) const;

  Size size;
  GpuImage picture, depth;
  Buffer samples;
  Buffer veils;  ///< Empty until a frame has any.
  std::array<glm::uvec4, shared::kPyramidLevels> levels;
  Buffer early_pyramid, final_pyramid;
  std::optional<shared::Lens> history;  ///< The camera of the final pyramid, once it is filled.
};

}  // namespace meshbake::preview
