#include "import/origin.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "import/vertices.hpp"

namespace meshbake::import {

std::array<double, 3> chooseOrigin(std::span<const std::span<const double>> runs) {
  constexpr size_t kSamples = 512;
  constexpr double kFarOff = 256;
  constexpr double kLeastGain = 16;
  size_t count = 0;
  for (const auto& run : runs) count += run.size() / 3;
  const size_t stride = 3 * (count / kSamples + 1);
  const auto rounding = [](double value) { return std::abs(value - static_cast<float>(value)); };

  std::array<double, 3> origin = {};
  std::vector<double> samples;
  for (size_t axis = 0; axis < 3; ++axis) {
    samples.clear();
    size_t at = axis;
    for (const auto& run : runs) {
      for (; at < run.size(); at += stride) {
        if (std::abs(run[at]) < 1e30) samples.push_back(run[at]);
      }
      at -= run.size();
    }
    if (std::ranges::all_of(samples, [](double value) { return std::abs(value) < kFarOff; }))
      continue;
    // The median, because a stray vertex must not move it.
    std::ranges::sort(samples);
    const double median = std::round(samples[samples.size() / 2]);
    double before = 0;
    double after = 0;
    for (const double value : samples) {
      before += rounding(value);
      after += rounding(value - median);
    }
    if (std::abs(median) >= kFarOff && before > kLeastGain * after) origin[axis] = median;
  }
  return origin;
}

void moveToOrigin(std::span<const double> positions, std::array<double, 3> origin, float* out) {
  for (size_t i = 0; i < positions.size(); i += 3) {
    for (size_t axis = 0; axis < 3; ++axis)
      out[i + axis] = static_cast<float>(positions[i + axis] - origin[axis]);
  }
}

Array<float> narrowPositions(std::span<const double> positions, std::array<double, 3>& origin) {
  origin = chooseOrigin({&positions, 1});
  Array<float> narrow(positions.size());
  parallelBlocks(positions.size(), 3 * kBlockItems, [&](size_t begin, size_t end) {
    moveToOrigin(positions.subspan(begin, end - begin), origin, &narrow[begin]);
  });
  return narrow;
}

}  // namespace meshbake::import
