#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "meshbake/array.hpp"
#include "preview/camera.hpp"

namespace meshbake::preview {

using Pixel = std::array<uint8_t, 4>;  ///< RGBA. A picture's are sRGB, with an alpha of 255.

/// Of a picture or a texture. The largest GPUs take no more.
inline constexpr uint32_t kMaxImageSide = 16384;

struct Image {
  Size size;
  Array<Pixel> pixels;  ///< Row by row from the top.

  explicit Image(Size extent) : size(extent), pixels(size_t{extent.width} * extent.height) {}
};

/// What the first three numbers of a pixel mean. Alpha is always linear.
enum class Encoding : uint8_t { kLinear, kSrgb };

/// The value, from 0 to 1, of each level.
std::span<const float, 256> levelValues(Encoding encoding);

/// The opaque sRGB pixel nearest to a linear colour.
Pixel pixelOf(glm::vec3 color);

Array<uint8_t> encodePng(const Image& image);

/// Takes PNG, JPEG or WebP. Throws Error with the cause alone; for a side above kMaxImageSide,
/// before it decodes anything.
Image decodeImage(std::span<const uint8_t> file);
/// Likewise, from the header alone.
Size sizeOfImage(std::span<const uint8_t> file);

/// The next mipmap level: means of 2 by 2 pixels.
Image halve(const Image& image, Encoding encoding = Encoding::kSrgb);

/// In the colour channel that differs most.
inline int levelsApart(Pixel a, Pixel b) {
  return std::max({std::abs(a[0] - b[0]), std::abs(a[1] - b[1]), std::abs(a[2] - b[2])});
}

struct ImageDifference {
  double mean = 0;     ///< Per colour channel, in levels of 255.
  double changed = 0;  ///< The share of pixels in which a channel differs by over kVisibleLevels.
};
inline constexpr int kVisibleLevels = 16;

/// The images must be of one size.
ImageDifference compare(const Image& a, const Image& b);

}  // namespace meshbake::preview
