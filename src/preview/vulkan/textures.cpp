#include "preview/vulkan/textures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

/// What every device can bind.
constexpr size_t kLeastEntries = 16;

vk::SamplerCreateInfo samplerInfoOf(const Sampler& sampler) {
  const auto filter = [](bool blends) {
    return blends ? vk::Filter::eLinear : vk::Filter::eNearest;
  };
  const auto wrap = [](MbWrap mode) {
    using enum vk::SamplerAddressMode;
    return mode == MB_WRAP_CLAMP    ? eClampToEdge
           : mode == MB_WRAP_MIRROR ? eMirroredRepeat
                                    : eRepeat;
  };
  const Filtering filtering(sampler);
  const bool blends_mipmaps = filtering.has_mipmaps && filtering.blends_mipmaps;
  constexpr float kFirstLevelOnly = 0.25F;  // Above 0, so that the minifying filter still applies.
  return {.magFilter = filter(filtering.blends_magnified),
          .minFilter = filter(filtering.blends_minified),
          .mipmapMode =
              blends_mipmaps ? vk::SamplerMipmapMode::eLinear : vk::SamplerMipmapMode::eNearest,
          .addressModeU = wrap(sampler.wrap_u),
          .addressModeV = wrap(sampler.wrap_v),
          .maxLod = filtering.has_mipmaps ? vk::LodClampNone : kFirstLevelOnly};
}

GpuImage makeTexture(const Device& device, Encoding encoding, std::span<const Image> levels) {
  GpuImage image = device.makeImage(
      levels[0].size, encoding == Encoding::kSrgb ? vk::Format::eR8G8B8A8Srgb : kColorFormat,
      vk::ImageUsageFlagBits::eSampled | vk::ImageUsageFlagBits::eTransferDst, levels.size());
  uploadLevels(device, image.handle, levels);
  return image;
}

}  // namespace

void uploadLevels(const Device& device, vk::Image image, std::span<const Image> levels) {
  std::vector<vk::BufferImageCopy> copies;
  uint64_t bytes = 0;
  for (const Image& level : levels) {
    copies.push_back({.bufferOffset = bytes,
                      .imageSubresource = {vk::ImageAspectFlagBits::eColor,
                                           static_cast<uint32_t>(copies.size()), 0, 1},
                      .imageExtent = {level.size.width, level.size.height, 1}});
    bytes += std::span(level.pixels).size_bytes();
  }
  const Buffer staging = device.makeBuffer(bytes, Side::kHost);
  for (size_t i = 0; i < levels.size(); ++i) {
    std::ranges::copy(std::as_bytes(std::span(levels[i].pixels)),
                      staging.mapped + copies[i].bufferOffset);
  }
  device.run([&](Commands commands) {
    commands.copyBufferToImage(staging.handle, image, vk::ImageLayout::eGeneral, copies);
  });
}

GpuTextures::GpuTextures(const Device& device, const Materials& materials) {
  const VkPhysicalDeviceLimits& limits = device.adapter().limits;
  const uint32_t most =
      std::min(limits.maxPerStageDescriptorSampledImages, limits.maxPerStageDescriptorSamplers);
  if (materials.textures().size() > most) {
    throw Error(ErrorKind::kNoDevice,
                fmt::format("{} takes {} textures, and the model has {}", device.adapter().name,
                            most, materials.textures().size()));
  }
  for (const Mipmaps& image : materials.images()) {
    images_.push_back(makeTexture(device, image.encoding, image.levels));
  }
  Image blank({1, 1});
  blank.pixels[0] = {};
  images_.push_back(makeTexture(device, Encoding::kLinear, {&blank, 1}));

  const auto entry_of = [&](const GpuImage& image, const Sampler& sampler) {
    const auto made = samplers_.try_emplace(sampler, device.handle(), samplerInfoOf(sampler)).first;
    return vk::DescriptorImageInfo{made->second, image.view, vk::ImageLayout::eGeneral};
  };
  for (const SampledImage& texture : materials.textures()) {
    entries_.push_back(entry_of(images_[texture.image], texture.sampler));
  }
  entries_.resize(std::max(entries_.size(), kLeastEntries), entry_of(images_.back(), {}));
}

uint64_t GpuTextures::bytes() const {
  uint64_t sum = 0;
  for (const GpuImage& image : images_) sum += image.bytes;
  return sum;
}

}  // namespace meshbake::preview
