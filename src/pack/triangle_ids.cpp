#include "pack/triangle_ids.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/parallel.hpp"

namespace meshbake {
namespace {

/// Both sides of the meshes and keys that fall into one bucket.
struct IdBucket {
  std::vector<std::pair<uint64_t, uint32_t>> ids;
  std::vector<std::pair<uint64_t, uint32_t*>> places;
};

}  // namespace

Array<uint64_t> triangleKeys(const Patch& patch, std::span<const uint32_t> indices) {
  const auto vertex_key = [&](uint32_t vertex) {
    uint64_t hash = scatter(hashPosition(patch.positions[vertex]));
    for (const int32_t word : patch.wordsOf(vertex).first(patch.stride - (patch.tagged ? 1 : 0))) {
      hash = mixHash(hash, static_cast<uint32_t>(word));
    }
    return scatter(hash);
  };
  Array<uint64_t> keys(indices.size() / 3);
  for (size_t t = 0; t < keys.size(); ++t) {
    const uint64_t a = vertex_key(indices[3 * t]);
    const uint64_t b = vertex_key(indices[3 * t + 1]);
    const uint64_t c = vertex_key(indices[3 * t + 2]);
    keys[t] = scatter(mixHash(a, b)) + scatter(mixHash(b, c)) + scatter(mixHash(c, a));
  }
  return keys;
}

void findTriangleIds(std::span<const KeyedTriangles> sources, std::span<Segment> segments) {
  constexpr int kBucketBits = 8;  // Enough buckets for all cores, and few enough to fill in cache.
  std::vector<IdBucket> buckets(size_t{1} << kBucketBits);
  const auto bucket_of = [&](uint64_t key) -> IdBucket& {
    return buckets[key >> (64 - kBucketBits)];
  };
  for (const KeyedTriangles& some : sources) {
    for (size_t t = 0; t < some.keys.size(); ++t) {
      const uint64_t key = some.keys[t] + scatter(some.mesh);
      bucket_of(key).ids.emplace_back(key, some.ids[t]);
    }
  }
  for (Segment& segment : segments) {
    segment.triangle_ids.assign(segment.counts.triangles, MB_NONE);
    for (size_t m = 0, t = 0; m < segment.triangle_counts.size(); ++m) {
      const size_t end = t + segment.triangle_counts[m];
      for (; t < end && (segment.sources.empty() || segment.sources[m] == MB_NONE); ++t) {
        const uint64_t key = segment.triangle_keys[t] + scatter(segment.mesh);
        bucket_of(key).places.emplace_back(key, &segment.triangle_ids[t]);
      }
      t = end;
    }
    segment.triangle_keys = Array<uint64_t>();
  }
  parallelFor(buckets.size(), [&](size_t b) {
    auto& [ids, places] = buckets[b];
    const auto key = [](const auto& entry) { return entry.first; };
    std::ranges::sort(ids);
    std::ranges::stable_sort(places, {}, key);
    if (!std::ranges::equal(ids, places, {}, key, key)) {
      throw std::logic_error("level 0 is not the source's triangles");
    }
    for (size_t i = 0; i < ids.size(); ++i) *places[i].second = ids[i].second;
  });
}

}  // namespace meshbake
