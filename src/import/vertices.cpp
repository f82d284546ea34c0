#include "import/vertices.hpp"

#include <bit>
#include <cstring>
#include <numeric>

#include "import/refusal.hpp"

namespace meshbake::import {
namespace {

IndexRange serialRange(std::span<const uint32_t> indices) {
  // Offset into signed numbers, which any x86-64 compares in vectors.
  constexpr uint32_t kSign = 1U << 31;
  int32_t least = INT32_MAX;
  int32_t greatest = INT32_MIN;
  for (const uint32_t index : indices) {
    least = std::min(least, static_cast<int32_t>(index ^ kSign));
    greatest = std::max(greatest, static_cast<int32_t>(index ^ kSign));
  }
  return {static_cast<uint32_t>(least) ^ kSign, static_cast<uint32_t>(greatest) ^ kSign};
}

}  // namespace

IndexRange rangeOf(std::span<const uint32_t> indices) {
  constexpr size_t kBlock = 8 * kBlockItems;
  if (indices.size() <= kBlock) return serialRange(indices);
  std::vector<uint32_t> ends(2 * divideUp(indices.size(), kBlock));
  parallelBlocks(indices.size(), kBlock, [&](size_t begin, size_t end) {
    const IndexRange range = serialRange(indices.subspan(begin, end - begin));
    ends[begin / kBlock * 2] = range.least;
    ends[begin / kBlock * 2 + 1] = range.greatest;
  });
  return serialRange(ends);
}

bool areBelow(std::span<const uint32_t> indices, size_t limit) {
  if (limit > UINT32_MAX) return true;
  std::atomic<bool> all = true;
  parallelBlocks(indices.size(), 8 * kBlockItems, [&](size_t begin, size_t end) {
    uint32_t reaches = 0;
    for (const uint32_t index : indices.subspan(begin, end - begin))
      reaches |= index >= static_cast<uint32_t>(limit) ? UINT32_MAX : 0;
    if (reaches != 0) all = false;
  });
  return all;
}

void checkIndices(std::span<const uint32_t> indices, size_t vertex_count) {
  if (areBelow(indices, vertex_count)) return;
  refuse("index out of range: {}, where there are {} vertices; export the model again",
         rangeOf(indices).greatest, vertex_count);
}

Array<uint32_t> countingIndices(size_t count) {
  Array<uint32_t> indices(count);
  parallelBlocks(count, 8 * kBlockItems, [&](size_t begin, size_t end) {
    std::iota(indices.data() + begin, indices.data() + end, static_cast<uint32_t>(begin));
  });
  return indices;
}

Array<uint32_t> compactIndices(std::span<uint32_t> indices) {
  const IndexRange range = rangeOf(indices);
  const size_t mask = std::bit_ceil(indices.size()) - 1;
  Array<uint32_t> renumbered(indices.size());
  Array<uint32_t> sources = mergeCorners(
      renumbered, std::min(range.size(), mask + 1),
      [&](uint32_t corner) { return (indices[corner] - range.least) & mask; },
      [&](uint32_t a, uint32_t b) { return indices[a] == indices[b]; });
  parallelBlocks(sources.size(), kBlockItems, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) sources[i] = indices[sources[i]];
  });
  parallelBlocks(indices.size(), 8 * kBlockItems, [&](size_t begin, size_t end) {
    std::copy(renumbered.data() + begin, renumbered.data() + end, indices.data() + begin);
  });
  return sources;
}

void setCornerAttribute(Mesh& mesh, Attribute attribute) {
  const size_t width = mbComponentCount(attribute.semantic);
  const float* values = attribute.values.data();
  Array<uint32_t> indices(mesh.indices.size());
  Array<uint32_t> sources = mergeCorners(
      indices, mesh.vertexCount(), [&](uint32_t corner) { return mesh.indices[corner]; },
      [&](uint32_t a, uint32_t b) {
        return std::equal(values + a * width, values + (a + 1) * width, values + b * width);
      });
  attribute.values = gather(attribute.values, width, sources);

  for (uint32_t& source : sources) source = mesh.indices[source];
  std::erase_if(mesh.attributes,
                [&](const Attribute& old) { return old.semantic == attribute.semantic; });
  mesh.indices = std::move(indices);
  gatherVertices(mesh, sources, mesh);
  mesh.attributes.push_back(std::move(attribute));
}

}  // namespace meshbake::import
