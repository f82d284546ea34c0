#include "preview/thumbnail.hpp"

#include <algorithm>

#include "preview/picture.hpp"
#include "preview/rasterizer.hpp"

namespace meshbake::preview {

Array<uint8_t> thumbnailPng(PackFile file, uint32_t width, uint32_t height,
                            const ImageSources& images) {
  constexpr uint32_t kTexelsPerPixel = 4;  // A part of an atlas may fill the picture.
  auto materials =
      std::make_shared<Materials>(file.pack(), images, kTexelsPerPixel * std::max(width, height));
  const Model model(std::move(file), 1, std::move(materials));
  Settings settings{.size = {width, height}};
  settings.camera.frame(model.box(), settings.size);
  return encodePng(rasterize(model, oversampled(settings)));
}

}  // namespace meshbake::preview
