#include "preview/image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"
#include "preview/codecs/codecs.hpp"
#include "preview/module.hpp"
#include "preview/shaders/lighting.h"

namespace meshbake::preview {
namespace {

const Codecs& codecs() {
  static const Codecs& loaded =
      *MESHBAKE_FROM_MODULE("codecs", meshbakeCodecs, ErrorKind::kInputOutput)();
  return loaded;
}

Size checkedSize(uint32_t width, uint32_t height) {
  if (std::max(width, height) <= kMaxImageSide && std::min(width, height) > 0)
    return {width, height};
  throw Error(ErrorKind::kInputOutput,
              fmt::format("it has {}x{} pixels, where 1 to {} a side can be drawn", width, height,
                          kMaxImageSide));
}

/// Steps of linear light. Near black, where sRGB is finest, 2.5 of them make one level.
constexpr uint32_t kLightSteps = 8192;

struct SrgbTables {
  std::array<float, 256> linear_values, srgb_values;
  std::array<uint16_t, 256> steps;  ///< Of each level.
  std::array<uint8_t, kLightSteps + 1> levels;

  SrgbTables() {
    for (uint32_t level = 0; level < 256; ++level) {
      linear_values[level] = static_cast<float>(level) / 255;
      srgb_values[level] = shading::linearOf(linear_values[level]);
      steps[level] = static_cast<uint16_t>(std::lround(srgb_values[level] * kLightSteps));
    }
    for (uint32_t step = 0; step <= kLightSteps; ++step) {
      const float value = shading::srgbOf(static_cast<float>(step) / kLightSteps);
      levels[step] = static_cast<uint8_t>(std::lround(value * 255));
    }
  }
};

const SrgbTables& srgbTables() {
  static const SrgbTables tables;
  return tables;
}

}  // namespace

std::span<const float, 256> levelValues(Encoding encoding) {
  return encoding == Encoding::kSrgb ? srgbTables().srgb_values : srgbTables().linear_values;
}

Pixel pixelOf(glm::vec3 color) {
  const auto level = [&levels = srgbTables().levels](float value) {
    return levels[static_cast<uint32_t>(value > 0 ? std::min(value, 1.0F) * kLightSteps + 0.5F
                                                  : 0)];
  };
  return {level(color.r), level(color.g), level(color.b), 255};
}

Array<uint8_t> encodePng(const Image& image) {
  Array<uint8_t> file;
  codecs().encode_png(image.pixels[0].data(), image.size.width, image.size.height,
                      [&](std::span<const uint8_t> all) { file.assign(all.begin(), all.end()); });
  return file;
}

Image decodeImage(std::span<const uint8_t> file) {
  Image image({0, 0});
  codecs().decode(file, [&](uint32_t width, uint32_t height) {
    image = Image(checkedSize(width, height));
    return image.pixels[0].data();
  });
  return image;
}

Size sizeOfImage(std::span<const uint8_t> file) {
  Size size;
  codecs().decode(file, [&](uint32_t width, uint32_t height) {
    size = checkedSize(width, height);
    return nullptr;
  });
  return size;
}

Image halve(const Image& image, Encoding encoding) {
  constexpr size_t kBlockRows = 64;
  const auto [width, height] = image.size;
  Image half({std::max(width / 2, 1U), std::max(height / 2, 1U)});
  // Of an odd number of rows or columns, the middle one is left out, so that nothing drifts.
  const auto first = [](size_t index, uint32_t count) {
    return 2 * index + (count % 2 == 1 && 4 * index > count ? 1 : 0);
  };
  const size_t right = width > 1 ? 1 : 0;
  const size_t down = height > 1 ? width : 0;
  const SrgbTables& tables = srgbTables();
  parallelBlocks(half.size.height, kBlockRows, [&](size_t begin, size_t end) {
    Pixel* out = &half.pixels[begin * half.size.width];
    for (size_t y = begin; y < end; ++y) {
      for (size_t x = 0; x < half.size.width; ++x) {
        const Pixel* from = &image.pixels[first(y, height) * width + first(x, width)];
        const std::array four = {from[0], from[right], from[down], from[down + right]};
        const auto mean = [&](int c, const auto& value) {
          return (value(four[0][c]) + value(four[1][c]) + value(four[2][c]) + value(four[3][c]) +
                  2) /
                 4;
        };
        const auto plain = [&](int c) { return static_cast<uint8_t>(mean(c, std::identity())); };
        const auto light = [&](int c) {
          return tables.levels[mean(c, [&](uint8_t level) { return tables.steps[level]; })];
        };
        *out++ = encoding == Encoding::kSrgb ? Pixel{light(0), light(1), light(2), plain(3)}
                                             : Pixel{plain(0), plain(1), plain(2), plain(3)};
      }
    }
  });
  return half;
}

ImageDifference compare(const Image& a, const Image& b) {
  uint64_t sum = 0;
  uint64_t changed = 0;
  for (size_t i = 0; i < a.pixels.size(); ++i) {
    for (int c = 0; c < 3; ++c) sum += std::abs(a.pixels[i][c] - b.pixels[i][c]);
    changed += levelsApart(a.pixels[i], b.pixels[i]) > kVisibleLevels ? 1 : 0;
  }
  const auto count = static_cast<double>(a.pixels.size());
  return {sum / (3 * count), changed / count};
}

}  // namespace meshbake::preview
