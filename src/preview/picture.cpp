#include "preview/picture.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "preview/shaders/shading.h"

namespace meshbake::preview {

Settings oversampled(Settings settings) {
  // Larger pictures would take gigabytes on a GPU, and nobody looks at their single pixels.
  constexpr uint32_t kMaxSide = 4096;
  if (std::max(settings.size.width, settings.size.height) > kMaxSide) return settings;
  settings.oversampling = 2;
  settings.size = {2 * settings.size.width, 2 * settings.size.height};
  settings.pixel_error *= 2;
  return settings;
}

Settings forSource(Settings settings) {
  settings.pixel_error = 0;
  settings.forced_error.reset();
  settings.memory_budget = 0;
  return settings;
}

Image differencePicture(const Image& bake, const Image& source) {
  constexpr int kLeastShown = kVisibleLevels / 4;  // Less is the rounding of normals and pixels.
  constexpr size_t kBlockPixels = 1 << 16;
  std::array<Pixel, 256> heat{};
  for (int levels = kLeastShown; levels < 256; ++levels) {
    heat[levels] = pixelOf(shading::heatColor(std::log2(1.0F * levels / kLeastShown) / 4));
  }
  Image result(bake.size);
  parallelBlocks(result.pixels.size(), kBlockPixels, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Pixel pixel = bake.pixels[i];
      const int levels = levelsApart(pixel, source.pixels[i]);
      const auto grey = static_cast<uint8_t>((pixel[0] + 2 * pixel[1] + pixel[2]) / 8);
      result.pixels[i] = levels >= kLeastShown ? heat[levels] : Pixel{grey, grey, grey, 255};
    }
  });
  return result;
}

}  // namespace meshbake::preview
