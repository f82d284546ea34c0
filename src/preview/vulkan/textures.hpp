#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "preview/materials.hpp"
#include "preview/vulkan/device.hpp"

namespace meshbake::preview {

/// Copies pixels into the levels of an image, from its largest on.
void uploadLevels(const Device& device, vk::Image image, std::span<const Image> levels);

/// The textures of a model's materials, on the GPU.
class GpuTextures {
 public:
  GpuTextures(const Device& device, const Materials& materials);

  /// One for each index of SAMPLE_TEXTURE, and then blank ones: a descriptor's array may not be
  /// empty, and models with as many entries share their pipelines.
  [[nodiscard]] const std::vector<vk::DescriptorImageInfo>& entries() const { return entries_; }
  [[nodiscard]] uint64_t bytes() const;

 private:
  std::vector<GpuImage> images_;
  std::map<Sampler, vk::raii::Sampler> samplers_;
  std::vector<vk::DescriptorImageInfo> entries_;
};

}  // namespace meshbake::preview
