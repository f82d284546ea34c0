#include "order/vertex_cache.hpp"

#include <algorithm>

#include "base/adjacency.hpp"
#include "base/choose.hpp"
#include "meshbake/shader.h"

namespace meshbake {
namespace {

/// The first-in, first-out cache that meshoptimizer's ACMR models, against which the tests hold
/// this.
constexpr uint32_t kCacheSize = 16;
/// A fan is emitted in no particular order, so a larger one is left to the vertices on its rim.
constexpr uint32_t kLargestFan = 8;

/// Tipsify's bound on the misses that a triangle of a fan causes: its two other corners.
constexpr uint32_t kMissesPerTriangle = 2;
/// The first triangle's other corners are in the cache, since the last fan led to this one.
constexpr uint32_t kMissesSpared = 2;
// A triangle left outweighs a miss of age, so that, as in Forsyth's score, a vertex that is nearly
// done is not left behind to be fetched again.
constexpr uint32_t kAgeWeight = 2;
constexpr uint32_t kLiveWeight = 3;
/// Of a vertex that would leave the cache: a last resort, but nearer than a fresh start.
constexpr uint32_t kLeastUrgency = 1;
/// Keeps the score of a vertex that stays above that.
constexpr uint32_t kBaseUrgency = kAgeWeight * kCacheSize;
static_assert(kBaseUrgency > kLiveWeight * kLargestFan + kLeastUrgency);

struct VertexState {
  uint32_t live;     ///< Triangles not yet emitted.
  uint32_t entered;  ///< The count of cache misses when it last entered the cache.
};

/// A vertex is urgent if it is old and has few triangles left, unless it would leave the cache
/// before its fan is done. One with none left scores 0, as does a hub.
uint32_t score(const VertexState& vertex, uint32_t misses) {
  const uint32_t age = misses - vertex.entered;
  const bool stays = age + kMissesPerTriangle * vertex.live <= kCacheSize + kMissesSpared;
  const uint32_t urgency =
      stays ? kBaseUrgency + kAgeWeight * age - kLiveWeight * vertex.live : kLeastUrgency;
  return choose(vertex.live - 1 < kLargestFan, urgency, 0);
}

}  // namespace

Array<uint32_t> optimizeVertexCache(std::span<const uint32_t> indices, size_t vertex_count) {
  const Adjacency adjacency(indices, vertex_count);
  Array<VertexState> states(vertex_count);
  for (uint32_t v = 0; v < vertex_count; ++v) states[v] = {adjacency.valence(v), 0};
  Array<uint8_t> emitted(indices.size() / 3, 0);
  Array<uint32_t> out(indices.size());
  Array<uint32_t> fan(indices.size() / 3 + 1);
  Array<uint32_t> recent(indices.size() + 1);  // Vertices, as they entered the cache.
  size_t out_size = 0;
  size_t recent_size = 0;
  size_t cursor = 0;
  uint32_t misses = kCacheSize + 1;

  uint32_t center = MB_NONE;
  while (out_size < indices.size()) {
    while (center == MB_NONE && recent_size > 0) {
      if (score(states[recent[--recent_size]], misses) > 0) center = recent[recent_size];
    }
    if (center == MB_NONE) {
      while (emitted[cursor] != 0) ++cursor;
      center = std::ranges::min(indices.subspan(3 * cursor).first<3>(), {},
                                [&](uint32_t vertex) { return states[vertex].live; });
    }
    size_t fan_size = 0;
    for (const uint32_t t : adjacency.around(center)) {
      fan[fan_size] = t;
      fan_size += 1 - emitted[t];
      emitted[t] = 1;
    }
    const size_t fan_begin = out_size;
    for (size_t i = 0; i < fan_size; ++i) {
      for (const uint32_t vertex : indices.subspan(size_t{3} * fan[i]).first<3>()) {
        out[out_size++] = vertex;
        VertexState& state = states[vertex];
        const uint32_t miss = misses - state.entered > kCacheSize ? 1 : 0;
        state = {state.live - 1, choose(miss != 0, misses, state.entered)};
        misses += miss;
        recent[recent_size] = vertex;
        recent_size += miss;
      }
    }
    uint64_t best = 0;
    for (size_t i = fan_begin; i < out_size; ++i) {
      best = std::max(best, uint64_t{score(states[out[i]], misses)} << 32 | out[i]);
    }
    center = best >> 32 > 0 ? static_cast<uint32_t>(best) : MB_NONE;
  }
  return out;
}

}  // namespace meshbake
