#include "preview/image.hpp"

#include <png.h>

#include <algorithm>
#include <cstdlib>

#include "meshbake/error.hpp"

namespace meshbake::preview {

Array<uint8_t> encodePng(const Image& image) {
  png_image png = {.version = PNG_IMAGE_VERSION,
                   .width = image.size.width,
                   .height = image.size.height,
                   .format = PNG_FORMAT_RGBA,
                   .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  Array<uint8_t> bytes(size);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.pixels.data(), 0, nullptr) ==
      0) {
    throw Error(ErrorKind::kInputOutput, std::string("cannot make the PNG: ") + png.message);
  }
  return {bytes.data(), bytes.data() + size};
}

Image halve(const Image& image) {
  const size_t pitch = image.size.width;
  Image half({image.size.width / 2, image.size.height / 2});
  for (size_t i = 0; i < half.pixels.size(); ++i) {
    const Pixel* from = &image.pixels[2 * (i / half.size.width * pitch + i % half.size.width)];
    for (int c = 0; c < 4; ++c) {
      half.pixels[i][c] = (from[0][c] + from[1][c] + from[pitch][c] + from[pitch + 1][c] + 2) / 4;
    }
  }
  return half;
}

ImageDifference compare(const Image& a, const Image& b) {
  uint64_t sum = 0;
  uint64_t changed = 0;
  for (size_t i = 0; i < a.pixels.size(); ++i) {
    int largest = 0;
    for (int c = 0; c < 3; ++c) {
      const int levels = std::abs(a.pixels[i][c] - b.pixels[i][c]);
      sum += levels;
      largest = std::max(largest, levels);
    }
    changed += largest > kVisibleLevels ? 1 : 0;
  }
  const auto count = static_cast<double>(a.pixels.size());
  return {sum / (3 * count), changed / count};
}

}  // namespace meshbake::preview
