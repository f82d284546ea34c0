#pragma once

#include <array>
#include <cstdint>

#include "meshbake/array.hpp"
#include "preview/camera.hpp"

namespace meshbake::preview {

using Pixel = std::array<uint8_t, 4>;  ///< sRGB, and an alpha of 255.

struct Image {
  Size size;
  Array<Pixel> pixels;  ///< Row by row from the top.

  explicit Image(Size extent) : size(extent), pixels(size_t{extent.width} * extent.height) {}
};

Array<uint8_t> encodePng(const Image& image);

/// Averages each 2 by 2 pixels.
Image halve(const Image& image);

struct ImageDifference {
  double mean = 0;     ///< Per colour channel, in levels of 255.
  double changed = 0;  ///< The share of pixels in which a channel differs by over kVisibleLevels.
};
inline constexpr int kVisibleLevels = 16;

/// The images must be of one size.
ImageDifference compare(const Image& a, const Image& b);

}  // namespace meshbake::preview
