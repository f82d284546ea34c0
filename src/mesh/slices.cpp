#include "mesh/slices.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace meshbake {
namespace {

constexpr size_t kStretchIndices = 3 << 12;
constexpr size_t kLeastSliceVertices = 1 << 16;
/// With fewer threads, other passes keep them busy meanwhile.
constexpr size_t kLeastSlices = 4;
constexpr size_t kMostReadings = 2;  ///< Of the whole mesh, by all slices together.

}  // namespace

std::vector<Slice> sliceMesh(const Mesh& mesh, unsigned threads) {
  const std::span<const uint32_t> indices = mesh.indices;
  const size_t vertices = mesh.vertexCount();
  const size_t count = std::min<size_t>(threads, vertices / kLeastSliceVertices);
  std::vector<Slice> whole = {{{0, static_cast<uint32_t>(vertices)}, {indices}}};
  if (count < kLeastSlices) return whole;

  const size_t size = divideUp(vertices, count);
  std::vector<std::ranges::minmax_result<uint32_t>> ends(divideUp(indices.size(), kStretchIndices));
  const auto stretch = [&](size_t i) {
    const std::span rest = indices.subspan(i * kStretchIndices);
    return rest.first(std::min(rest.size(), kStretchIndices));
  };
  parallelFor(ends.size(), [&](size_t i) { ends[i] = std::ranges::minmax(stretch(i)); });
  std::vector<Slice> slices;
  for (size_t first = 0; first < vertices; first += size) {
    slices.push_back(
        {{static_cast<uint32_t>(first), static_cast<uint32_t>(std::min(size, vertices - first))},
         {}});
  }
  size_t readings = 0;
  for (size_t i = 0; i < ends.size(); ++i) {
    for (size_t s = ends[i].min / size; s <= ends[i].max / size; ++s, ++readings)
      slices[s].stretches.push_back(stretch(i));
    if (readings > kMostReadings * ends.size()) return whole;
  }
  return slices;
}

}  // namespace meshbake
