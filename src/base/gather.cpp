#include "base/gather.hpp"

#include <cstring>

#include "base/parallel.hpp"

namespace meshbake {
namespace {

template <size_t kWidth>
void gatherRecords(const float* values, std::span<const uint32_t> from, float* out) {
  parallelBlocks(from.size(), 1 << 15, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      std::memcpy(out + i * kWidth, values + from[i] * kWidth, kWidth * sizeof(float));
    }
  });
}

}  // namespace

Array<float> gather(std::span<const float> values, size_t width, std::span<const uint32_t> from) {
  Array<float> out(from.size() * width);
  const auto copy = width == 2   ? gatherRecords<2>
                    : width == 3 ? gatherRecords<3>
                                 : gatherRecords<4>;
  copy(values.data(), from, out.data());
  return out;
}

}  // namespace meshbake
