// Sampling follows the Vulkan specification's chapter on image operations.

#include "preview/mipmaps.hpp"

#include <algorithm>
#include <cmath>

#include "base/float4.hpp"

namespace meshbake::preview {
namespace {

/// Quicker than std::floor on plain x86-64. Beyond 2^23, floats have no fraction.
float floorOf(float value) {
  if (!(std::abs(value) < 0x1p23F)) return value;
  const auto whole = static_cast<float>(static_cast<int>(value));
  return whole > value ? whole - 1 : whole;
}

/// Brings a coordinate into 0 to 1. Any number will do.
float wrapped(float value, MbWrap wrap) {
  if (wrap == MB_WRAP_REPEAT) value -= floorOf(value);
  if (wrap == MB_WRAP_MIRROR) value = std::abs(value - 2 * floorOf(value / 2 + 0.5F));
  return value > 0 ? std::min(value, 1.0F) : 0;
}

/// The two texels about a coordinate, and the share of the second.
struct TexelPair {
  uint32_t first, second;
  float share;

  TexelPair(float coordinate, uint32_t count, MbWrap wrap) {
    const float place = coordinate * static_cast<float>(count) + 0.5F;
    const auto next = static_cast<uint32_t>(place);
    const bool repeats = wrap == MB_WRAP_REPEAT;
    share = place - static_cast<float>(next);
    first = next > 0 ? next - 1 : repeats ? count - 1 : 0;
    second = next < count ? next : repeats ? 0 : count - 1;
  }
};

Float4 sampleLevel(const Image& image, const float* values, const Sampler& sampler, glm::vec2 uv,
                   bool blends) {
  const TexelPair x(uv.x, image.size.width, sampler.wrap_u);
  const TexelPair y(uv.y, image.size.height, sampler.wrap_v);
  const auto texel = [&](uint32_t column, uint32_t row) {
    const Pixel& it = image.pixels[size_t{row} * image.size.width + column];
    return Float4{values[it[0]], values[it[1]], values[it[2]],
                  static_cast<float>(it[3]) * (1.0F / 255)};
  };
  if (!blends)
    return texel(x.share < 0.5F ? x.first : x.second, y.share < 0.5F ? y.first : y.second);
  const auto along = [&](uint32_t row) {
    const Float4 left = texel(x.first, row);
    return left + (texel(x.second, row) - left) * x.share;
  };
  const Float4 top = along(y.first);
  return top + (along(y.second) - top) * y.share;
}

}  // namespace

Mipmaps::Mipmaps(Image image, Encoding its_encoding, uint32_t max_side) : encoding(its_encoding) {
  const auto side = [](const Image& it) { return std::max(it.size.width, it.size.height); };
  while (side(image) > max_side) image = halve(image, encoding);
  levels.push_back(std::move(image));
  while (side(levels.back()) > 1) levels.push_back(halve(levels.back(), encoding));
}

glm::vec4 Mipmaps::sample(const Sampler& sampler, glm::vec2 uv, glm::vec2 per_x,
                          glm::vec2 per_y) const {
  const Filtering filtering(sampler);
  const glm::vec2 size(levels[0].size.width, levels[0].size.height);
  const float footprint = std::max(lengthSquared(per_x * size), lengthSquared(per_y * size));
  const bool is_minified = footprint > 1;
  float level = 0;
  if (is_minified && filtering.has_mipmaps) {
    level = std::min(std::log2(footprint) / 2, static_cast<float>(levels.size() - 1));
    if (!filtering.blends_mipmaps) level = floorOf(level + 0.5F);
  }
  const glm::vec2 inside(wrapped(uv.x, sampler.wrap_u), wrapped(uv.y, sampler.wrap_v));
  const auto at = [&, values = levelValues(encoding).data()](size_t index) {
    return sampleLevel(levels[index], values, sampler, inside,
                       is_minified ? filtering.blends_minified : filtering.blends_magnified);
  };
  const auto finer = static_cast<uint32_t>(level);
  const float share = level - static_cast<float>(finer);
  Float4 color = at(finer);
  if (share > 0) color += (at(finer + 1) - color) * share;
  return {color[0], color[1], color[2], color[3]};
}

}  // namespace meshbake::preview
