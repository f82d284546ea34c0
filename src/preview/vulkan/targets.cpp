#include "preview/vulkan/targets.hpp"

#include <algorithm>

namespace meshbake::preview {

Targets::Targets(const Device& device, Size picture_size) : size(picture_size) {
  using enum vk::ImageUsageFlagBits;
  picture = device.makeImage(size, kColorFormat, eStorage | eTransferSrc | eTransferDst);
  depth = device.makeImage(size, kDepthFormat, eDepthStencilAttachment);
  samples = device.makeBuffer(pixels() * sizeof(uint64_t), Side::kGpu);

  uint32_t texels = 0;
  glm::uvec2 sides(size.width, size.height);
  for (glm::uvec4& level : levels) {
    sides = (sides + 1U) / 2U;
    level = {texels, sides, 0};
    texels += sides.x * sides.y;
  }
  early_pyramid = device.makeBuffer(texels * sizeof(uint32_t), Side::kGpu);
  final_pyramid = device.makeBuffer(texels * sizeof(uint32_t), Side::kGpu);
}

uint64_t Targets::bytes() const {
  return picture.bytes + depth.bytes + samples.size + veils.size + early_pyramid.size +
         final_pyramid.size;
}

void Targets::link(shared::GpuFrame& frame) const {
  frame.width = size.width;
  frame.height = size.height;
  frame.samples = samples.address;
  frame.early_pyramid = early_pyramid.address;
  frame.final_pyramid = final_pyramid.address;
  std::ranges::copy(levels, frame.levels);
  frame.history = history.value_or(shared::Lens{});
}

}  // namespace meshbake::preview
