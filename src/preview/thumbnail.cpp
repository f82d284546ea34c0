#include "preview/thumbnail.hpp"

#include "preview/rasterizer.hpp"

namespace meshbake::preview {

Array<uint8_t> thumbnailPng(std::span<const uint8_t> pack, uint32_t width, uint32_t height) {
  const Model model(PackFile(Array<uint8_t>(pack.begin(), pack.end())));
  Settings settings{.size = {2 * width, 2 * height}};
  settings.camera.frame(model.box(), settings.size);
  return encodePng(halve(rasterize(model, settings)));
}

}  // namespace meshbake::preview
