#include "base/gather.hpp"

#include <cstring>
#include <numeric>
#include <utility>

#include "base/parallel.hpp"

namespace meshbake {
namespace {

constexpr size_t kGatherBlock = size_t{1} << 15;  ///< Corners or vertices per task.

template <size_t kWidth>
void gatherRecords(const float* values, std::span<const uint32_t> from, float* out) {
  parallelBlocks(from.size(), kGatherBlock, [&](size_t begin, size_t end) {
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

void gatherVertices(const Mesh& source, std::span<const uint32_t> picked, Mesh& mesh) {
  mesh.positions = gather(source.positions, 3, picked);
  mesh.attributes.resize(source.attributes.size());
  for (size_t i = 0; i < mesh.attributes.size(); ++i) {
    const Attribute& from = source.attributes[i];
    mesh.attributes[i] = {from.semantic, from.index,
                          gather(from.values, mbComponentCount(from.semantic), picked)};
  }
}

Array<uint32_t> numberVertices(std::span<uint32_t> indices) {
  std::vector<uint32_t> starts(divideUp(indices.size(), kGatherBlock) + 1);
  parallelBlocks(indices.size(), kGatherBlock, [&](size_t begin, size_t end) {
    uint32_t fresh = 0;
    for (size_t corner = begin; corner < end; ++corner)
      fresh += indices[corner] == static_cast<uint32_t>(corner) ? 1 : 0;
    starts[begin / kGatherBlock + 1] = fresh;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  Array<uint32_t> first_corners(starts.back());
  Array<uint32_t> numbers(indices.size());
  parallelBlocks(indices.size(), kGatherBlock, [&](size_t begin, size_t /*end*/) {
    // Each corner takes the next number, and only a first corner keeps it: there is no branch.
    const uint32_t last = starts[begin / kGatherBlock + 1];
    for (auto [corner, vertex] =
             std::pair(static_cast<uint32_t>(begin), starts[begin / kGatherBlock]);
         vertex < last; ++corner) {
      first_corners[vertex] = corner;
      numbers[corner] = vertex;
      vertex += indices[corner] == corner ? 1 : 0;
    }
  });
  parallelBlocks(indices.size(), kGatherBlock, [&](size_t begin, size_t end) {
    for (size_t corner = begin; corner < end; ++corner) indices[corner] = numbers[indices[corner]];
  });
  return first_corners;
}

}  // namespace meshbake
