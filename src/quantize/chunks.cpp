#include "quantize/chunks.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/samples.hpp"
#include "compiler/hints.hpp"
#include "mesh/patch.hpp"

namespace meshbake {
namespace {

/// Chunks then differ in size by about a tenth, which is 1 over the root of this.
constexpr size_t kSamplesPerChunk = 96;
constexpr size_t kSamplesPerTask = 4096;  ///< Each is a cache miss or two.
/// Enough tasks for many cores. Each has a counter per chunk, so their number is limited.
constexpr size_t kMostBlocks = 256;
constexpr size_t kCacheLineCounters = 16;

MESHBAKE_ALWAYS_INLINE inline Sample sampleOf(const Mesh& mesh, size_t triangle) {
  const SourceTriangle t(mesh, triangle);
  return {toVec(t.a + t.b + t.c), static_cast<uint32_t>(triangle)};
}

/// A k-d tree over a sample of the triangles, whose leaves are the chunks.
class ChunkTree {
 public:
  ChunkTree(const Mesh& mesh, size_t leaves) : splits_(leaves), cells_(leaves) {
    std::vector<Sample> samples(leaves * kSamplesPerChunk);
    const size_t stride = mesh.triangleCount() / samples.size();
    parallelBlocks(samples.size(), kSamplesPerTask, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        const size_t first = i * mesh.triangleCount() / samples.size();
        samples[i] = sampleOf(mesh, first + (mixHash(mixHash(1, i), 0) >> 32) % stride);
      }
    });
    build(samples, 0, leaves, {Float4{} - kInfinity, Float4{} + kInfinity});
  }

  /// It is quickest if the sample is in the leaf `guess`.
  [[nodiscard]] uint16_t leafOf(const Sample& sample, uint16_t guess) const {
    const Float4 place = {sample.place.x, sample.place.y, sample.place.z, 0};
    if (laneBits((place <= cells_[guess].low) | (place >= cells_[guess].high)) == 0) return guess;
    size_t first = 0;
    for (size_t count = splits_.size(); count > 1;) {
      const size_t half = count / 2;
      const Split& split = splits_[first + half];
      const bool left = before(sample, split.pivot, split.axis);
      first += left ? 0 : half;
      count = left ? half : count - half;
    }
    return static_cast<uint16_t>(first);
  }

 private:
  struct Split {
    Sample pivot;
    int axis;
  };

  void build(std::span<Sample> samples, size_t first, size_t count, const Box4& cell) {
    if (count == 1) {
      cells_[first] = cell;
      return;
    }
    const size_t half = count / 2;
    const size_t left = half * kSamplesPerChunk;
    const int axis = sparsestAxis(samples);
    splitSamples(samples, left, axis);
    splits_[first + half] = {samples[left], axis};
    parallelFor(2, [&](size_t side) {
      Box4 own = cell;
      (side == 0 ? own.high : own.low)[axis] = splits_[first + half].pivot.place[axis];
      if (side == 0) build(samples.first(left), first, half, own);
      if (side == 1) build(samples.subspan(left), first + half, count - half, own);
    });
  }

  std::vector<Split> splits_;  ///< By the first leaf on their right.
  std::vector<Box4> cells_;    ///< Per leaf.
};

}  // namespace

Chunks cutIntoChunks(const Mesh& mesh, bool consecutive) {
  static_assert(kMaxMeshTriangles / kChunkTriangles < UINT16_MAX);
  const size_t triangles = mesh.triangleCount();
  size_t count = divideUp(triangles, kChunkTriangles);
  if (count > 1) count += count % 2;  // An even number keeps two cores busy to the end.
  Chunks chunks;
  chunks.starts.resize(count + 1);
  if (count == 1 || consecutive) {
    for (size_t i = 1; i <= count; ++i) chunks.starts[i] = i * triangles / count;
    return chunks;
  }

  // A counting sort by leaf, in which each block of triangles has its own counters.
  const ChunkTree tree(mesh, count);
  const size_t block = std::max(kChunkTriangles, divideUp(triangles, kMostBlocks));
  const size_t blocks = divideUp(triangles, block);
  std::vector<std::vector<uint32_t>> places(blocks);
  Array<uint16_t> leaves(triangles);
  parallelBlocks(triangles, block, [&](size_t begin, size_t end) {
    // Padded apart from other threads' counters.
    std::vector<uint32_t> counts(count + kCacheLineCounters);
    uint16_t leaf = 0;
    for (size_t t = begin; t < end; ++t)
      ++counts[leaves[t] = leaf = tree.leafOf(sampleOf(mesh, t), leaf)];
    places[begin / block] = std::move(counts);
  });
  uint32_t next = 0;
  for (size_t leaf = 0; leaf < count; ++leaf) {
    for (std::vector<uint32_t>& place : places) {
      const uint32_t size = place[leaf];
      place[leaf] = next;
      next += size;
    }
    chunks.starts[leaf + 1] = next;
  }
  chunks.order.resize(triangles);
  parallelBlocks(triangles, block, [&](size_t begin, size_t end) {
    std::vector<uint32_t>& place = places[begin / block];
    for (size_t t = begin; t < end; ++t)
      chunks.order[place[leaves[t]]++] = static_cast<uint32_t>(t);
  });
  return chunks;
}

}  // namespace meshbake
