#pragma once

// Colours that were 8-bit sRGB need a fine grid once they are linear, to keep the dark levels
// apart, yet they take only 256 of its values. So a compressed page codes the levels.

#include <array>
#include <cstddef>
#include <cstdint>

namespace meshbake::format {

/// Steps from black to white. The darkest levels of sRGB are 1/3295 apart.
inline constexpr int32_t kFineColorSteps = 4096;
inline constexpr uint32_t kColorLevels = 256;

/// The word of each level: first for red, green and blue, then for alpha, which is linear.
inline constexpr auto kLevelWords = [] {
  const auto fifth_root = [](double value) {
    double root = 1;
    for (int step = 0; step < 16; ++step) {  // Newton's method, which has settled by then.
      root = (4 * root + value / (root * root * root * root)) / 5;
    }
    return root;
  };
  const auto word = [](double value) {
    return static_cast<uint16_t>((static_cast<int32_t>(2 * value * kFineColorSteps) + 1) / 2);
  };
  std::array<std::array<uint16_t, kColorLevels>, 2> words = {};
  for (uint32_t level = 0; level < kColorLevels; ++level) {
    // The transfer function of IEC 61966-2-1, with x^2.4 as x^2 times the fifth root of that.
    const double value = level / 255.0;
    const double base = (value + 0.055) / 1.055;
    words[0][level] =
        word(value <= 0.04045 ? value / 12.92 : base * base * fifth_root(base * base));
    words[1][level] = word(value);
  }
  return words;
}();

constexpr const std::array<uint16_t, kColorLevels>& levelWords(size_t component) {
  return kLevelWords[component / 3];
}

}  // namespace meshbake::format
