#include "import/colors.hpp"

#include <array>
#include <cmath>

#include "import/vertices.hpp"

namespace meshbake::import {
namespace {

/// x to the power of 2.4. Unlike std::pow, it rounds alike on every CPU.
double srgbPower(double x) {
  // Newton's method for the fifth root of x squared, from x to the 3/8. That is within 7% for any
  // colour, and three steps make it as exact as a float.
  const double square = x * x;
  const double fourth_root = std::sqrt(std::sqrt(x));
  double root = fourth_root * std::sqrt(fourth_root);
  for (int step = 0; step < 3; ++step)
    root = 0.8 * root + 0.2 * square / (root * root * root * root);
  return square * root;
}

float linearOf(float encoded) {
  return static_cast<float>(encoded <= 0.04045F ? encoded / 12.92
                                                : srgbPower((encoded + 0.055) / 1.055));
}

}  // namespace

void guessColorRange(std::span<float> rgba) {
  std::array<float, 2> full = {1, 1};  // Colour, and alpha.
  for (size_t i = 0; i < rgba.size(); ++i) {
    if (rgba[i] >= kLeastByteColor) full[i % 4 / 3] = 255;
  }
  for (size_t i = 0; i < rgba.size(); ++i) rgba[i] /= full[i % 4 / 3];
}

void srgbToLinear(std::span<float> rgba) {
  // Nearly all colours were bytes, whose levels are looked up.
  struct Level {
    float encoded, linear;
  };
  static const std::array<Level, 256> kLevels = [] {
    std::array<Level, 256> levels = {};
    for (size_t i = 0; i < levels.size(); ++i) {
      const float encoded = static_cast<float>(i) / 255;
      levels[i] = {encoded, linearOf(encoded)};
    }
    return levels;
  }();
  parallelBlocks(rgba.size() / 4, kBlockItems, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      for (float& value : rgba.subspan(4 * i, 3)) {
        const bool in_range = value >= 0 && value <= 1;
        const Level& level = kLevels[in_range ? static_cast<uint8_t>(value * 255.5F) : 0];
        value = value == level.encoded ? level.linear : linearOf(value);
      }
    }
  });
}

}  // namespace meshbake::import
