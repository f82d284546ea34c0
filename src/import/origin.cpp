#include "import/origin.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "import/vertices.hpp"

namespace meshbake::import {

std::array<double, 3> chooseOrigin(size_t count,
                                   const std::function<std::array<double, 3>(size_t)>& position) {
  constexpr size_t kSamples = 512;
  constexpr double kFarOff = 256;
  constexpr double kLeastGain = 16;
  std::vector<std::array<double, 3>> chosen;
  chosen.reserve(std::min(count, kSamples));
  for (size_t i = 0; i < count; i += count / kSamples + 1) chosen.push_back(position(i));
  const auto rounding = [](double value) { return std::abs(value - static_cast<float>(value)); };

  std::array<double, 3> origin = {};
  std::vector<double> samples;
  for (size_t axis = 0; axis < 3; ++axis) {
    const auto is_near = [&](const auto& at) { return std::abs(at[axis]) < kFarOff; };
    if (std::ranges::all_of(chosen, is_near)) continue;
    samples.clear();
    for (const std::array<double, 3>& at : chosen) {
      if (std::abs(at[axis]) < 1e30) samples.push_back(at[axis]);
    }
    if (samples.empty()) continue;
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

std::array<double, 3> chooseOrigin(std::span<const std::span<const double>> runs) {
  size_t count = 0;
  for (const auto& run : runs) count += run.size() / 3;
  size_t passed = 0;
  return chooseOrigin(count, [&](size_t i) {
    for (; 3 * i - passed >= runs[0].size(); runs = runs.subspan(1)) passed += runs[0].size();
    const double* at = &runs[0][3 * i - passed];
    return std::array{at[0], at[1], at[2]};
  });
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
