#pragma once

#include <vector>

#include "meshbake/scene.hpp"
#include "preview/image.hpp"

namespace meshbake::preview {

/// A texture's image at every size down to one pixel, as Vulkan counts them.
struct Mipmaps {
  Encoding encoding;
  std::vector<Image> levels;

  /// Leaves out the levels with a side above `max_side`.
  Mipmaps(Image image, Encoding its_encoding, uint32_t max_side);

  /// As GLSL's textureGrad(), with no anisotropy. The colour is linear.
  [[nodiscard]] glm::vec4 sample(const Sampler& sampler, glm::vec2 uv, glm::vec2 per_x,
                                 glm::vec2 per_y) const;
};

/// glTF's filters in Vulkan's terms. Where the model leaves the choice, it is the smoothest.
struct Filtering {
  bool blends_magnified, blends_minified;  ///< VK_FILTER_LINEAR.
  bool has_mipmaps, blends_mipmaps;

  explicit Filtering(const Sampler& sampler)
      : blends_magnified(sampler.mag_filter != MB_FILTER_NEAREST),
        blends_minified(sampler.min_filter != MB_FILTER_NEAREST &&
                        sampler.min_filter != MB_FILTER_NEAREST_MIPMAP_NEAREST &&
                        sampler.min_filter != MB_FILTER_NEAREST_MIPMAP_LINEAR),
        has_mipmaps(sampler.min_filter != MB_FILTER_NEAREST &&
                    sampler.min_filter != MB_FILTER_LINEAR),
        blends_mipmaps(sampler.min_filter != MB_FILTER_NEAREST_MIPMAP_NEAREST &&
                       sampler.min_filter != MB_FILTER_LINEAR_MIPMAP_NEAREST) {}
};

}  // namespace meshbake::preview
