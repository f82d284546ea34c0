#include "base/samples.hpp"

#include <algorithm>
#include <array>

namespace meshbake {

int sparsestAxis(std::span<const Sample> samples) {
  std::array<float, 192> values = {};
  const size_t count = std::min(samples.size(), values.size());
  Box middle;
  for (int axis = 0; axis < 3; ++axis) {
    for (size_t i = 0; i < count; ++i) values[i] = samples[i * samples.size() / count].place[axis];
    std::sort(values.data(), values.data() + count);
    middle.low[axis] = values[count * 3 / 10];
    middle.high[axis] = values[count * 7 / 10];
  }
  return middle.longestAxis();
}

void splitSamples(std::span<Sample> samples, size_t count, int axis) {
  std::nth_element(samples.begin(), samples.begin() + static_cast<ptrdiff_t>(count), samples.end(),
                   [axis](const Sample& a, const Sample& b) { return before(a, b, axis); });
}

}  // namespace meshbake
