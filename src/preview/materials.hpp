#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "meshbake/reader.hpp"
#include "preview/image_sources.hpp"
#include "preview/mipmaps.hpp"
#include "preview/shaders/shading.h"

namespace meshbake::preview {

/// The side that every Vulkan device can sample. Larger images are drawn from a smaller level.
inline constexpr uint32_t kMaxTextureSide = 4096;

/// What one index of SAMPLE_TEXTURE stands for.
struct SampledImage {
  uint32_t image;  ///< In Materials::images().
  Sampler sampler;

  auto operator<=>(const SampledImage&) const = default;
};

/// A pack's materials as shaders/shading.h takes them, with their images decoded. It is immutable.
class Materials {
 public:
  /// Decodes on all cores. A texture whose image cannot be had is left neutral.
  explicit Materials(const Pack& pack, const ImageSources& sources = {},
                     uint32_t max_side = kMaxTextureSide);

  /// One for each of MbInfo::materials.
  [[nodiscard]] std::span<const shading::Material> records() const { return records_; }
  [[nodiscard]] std::span<const SampledImage> textures() const { return textures_; }
  [[nodiscard]] std::span<const Mipmaps> images() const { return images_; }
  /// A sentence for each image that could not be had, with its name and the cause.
  [[nodiscard]] std::span<const std::string> problems() const { return problems_; }

 private:
  std::vector<shading::Material> records_;
  std::vector<SampledImage> textures_;
  std::vector<Mipmaps> images_;
  std::vector<std::string> problems_;
};

}  // namespace meshbake::preview
