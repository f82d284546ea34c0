// One stray triangle, often a sliver that quantization has turned, can cost a whole meshlet its
// cone. Where the cone is worth more than the copies of its vertices, the stray leaves.

#include <algorithm>
#include <utility>

#include "partition/clusters.hpp"

namespace meshbake {
namespace {

/// More triangles that lean than this are the surface's own bend.
constexpr size_t kMostStrays = 4;
constexpr uint32_t kLeastTriangles = 2;  ///< A quad has no majority for a triangle to stray from.
/// A small cluster counts as this full, since merging will fill the meshlet whose cone it spoils.
constexpr float kLeastFill = 0.5F;
/// In meshlets, what culling all of one is worth at a cone weight of 1.
constexpr float kEvictConeWorth = 1.5F;

/// The share of all directions from which a cone with this cosine of its half angle culls.
float culledShare(float cosine) {
  return cosine > 0 ? (1 - std::sqrt(std::max(1 - cosine * cosine, 0.0F))) / 2 : 0;
}

/// Moves the strays to the end of the cluster, and returns how many there are.
uint32_t findStrays(const Surface& surface, std::span<uint32_t> triangles,
                    const PartitionOptions& options) {
  Float4 sum = {};
  for (const uint32_t triangle : triangles) sum += surface.normals[triangle];
  const Float4 axis = unitOrZero(sum);
  const float fill =
      static_cast<float>(triangles.size()) / static_cast<float>(options.max_triangles);
  const auto gain_of = [&](float before, float after, uint32_t strays) {
    return (culledShare(after) - culledShare(before)) * std::max(fill, kLeastFill) *
               options.cone_weight * kEvictConeWorth -
           static_cast<float>(3 * strays) / static_cast<float>(options.max_vertices);
  };
  std::array<float, format::kMaxMeshletSize> cosines;
  float lean = 1;
  for (size_t i = 0; i < triangles.size(); ++i) {
    const Float4 normal = surface.normals[triangles[i]];
    cosines[i] = lengthSquared(normal) == 0 ? 1 : dot(normal, axis);
    lean = std::min(lean, cosines[i]);
  }
  if (gain_of(lean, 1, 1) <= 0) return 0;  // Even a flat rest would not repay a stray.
  // The triangles that lean most, worst first.
  std::array<std::pair<float, size_t>, kMostStrays + 1> worst;
  worst.fill({1, 0});
  for (size_t i = 0; i < triangles.size(); ++i) {
    std::pair entry = {cosines[i], i};
    if (entry.first >= worst.back().first) continue;
    for (auto& place : worst) {
      if (entry.first < place.first) std::swap(entry, place);
    }
  }
  uint32_t count = 0;
  float best = 0;
  for (uint32_t k = 1; k <= kMostStrays && k < triangles.size(); ++k) {
    // With the strays, the axis would lean halfway toward them.
    const float rest = worst[k].first;
    const float sines = std::sqrt(std::max((1 - rest * rest) * (1 - lean * lean), 0.0F));
    const float together =
        rest + lean > 0 ? std::sqrt(std::max(1 + rest * lean - sines, 0.0F) / 2) : 0;
    const float gain = gain_of(together, rest, k);
    if (gain > best) best = gain, count = k;
  }
  std::array<uint32_t, kMostStrays> strays = {};
  for (size_t k = 0; k < count; ++k) strays[k] = std::exchange(triangles[worst[k].second], MB_NONE);
  if (count > 0)
    std::copy_n(strays.begin(), count, std::ranges::remove(triangles, MB_NONE).begin());
  return count;
}

}  // namespace

void evictStrays(const Surface& surface, Clusters& clusters, const PartitionOptions& options) {
  if (options.cone_weight == 0) return;
  for (size_t r = 0, end = clusters.runs.size(); r < end; ++r) {
    if (clusters.runs[r].count <= kLeastTriangles) continue;
    for (uint32_t n = findStrays(surface, clusters.of(clusters.runs[r]), options); n > 0; --n) {
      Clusters::Run& run = clusters.runs[r];
      clusters.runs.push_back({run.begin + --run.count, 1, 3});
    }
  }
}

}  // namespace meshbake
