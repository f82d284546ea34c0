#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "preview/image_sources.hpp"
#include "preview/mipmaps.hpp"

namespace meshbake::preview {

struct TextureImage {
  /// For each encoding that it is wanted in, its place among the mipmaps.
  std::map<Encoding, uint32_t> places;
  bool has_alpha = false;
  std::string problem;  ///< Why it could not be had, with its name; or empty.
};
/// By MbTexture::uri.
using TextureImages = std::map<std::string, TextureImage>;

/// Decodes the images on all cores, and fills in what became of each. If they would take more than
/// a budget, it lowers `max_side`.
std::vector<Mipmaps> loadTextureImages(TextureImages& images, const ImageSources& sources,
                                       uint32_t max_side);

}  // namespace meshbake::preview
