#include "base/samples.hpp"

#include <algorithm>
#include <array>
#include <bit>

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

// Quickselect. std::nth_element() leaves each side in an order of the library's own, and later cuts
// depend on that order.
void splitSamples(std::span<Sample> samples, size_t count, int axis) {
  constexpr size_t kFewSamples = 8;  // Sorted sooner than they are parted.
  const auto less = [axis](const Sample& a, const Sample& b) { return before(a, b, axis); };
  // Pivots that halve the samples need a third of these rounds. Past them, sorting bounds the time.
  for (auto rounds = 3 * std::bit_width(samples.size()); rounds > 0 && samples.size() > kFewSamples;
       --rounds) {
    Sample& low = samples[samples.size() / 4];
    Sample& middle = samples[samples.size() / 2];
    Sample& high = samples[samples.size() * 3 / 4];
    if (less(middle, low)) std::swap(low, middle);
    if (less(high, middle)) std::swap(middle, less(high, low) ? low : high);
    std::swap(middle, samples.back());
    const Sample pivot = samples.back();
    size_t below = 0;
    for (Sample& sample : samples) {  // The pivot comes last, and so lands at `below`.
      const size_t step = less(sample, pivot) ? 1 : 0;
      std::swap(sample, samples[below]);
      below += step;
    }
    if (count == below) return;
    if (count < below) {
      samples = samples.first(below);
    } else {
      samples = samples.subspan(below + 1);
      count -= below + 1;
    }
  }
  std::ranges::sort(samples, less);
}

}  // namespace meshbake
