// Local search: moves single triangles across the borders between clusters.

#include <algorithm>

#include "base/adjacency.hpp"
#include "partition/clusters.hpp"

namespace meshbake {
namespace {

constexpr int kPasses = 6;             ///< Bounds the time, since trades need not settle.
constexpr uint32_t kMostValence = 32;  ///< Triangles at a hub stay where they are.
// In copies of a vertex, what a triangle costs at the rim of the sphere, and per unit of 1 less the
// cosine at the rim of the cone, at a cone weight of 1. The sphere alone never pays for a copy.
constexpr float kSphereStrain = 0.5F;
constexpr float kConeStrain = 8;
constexpr float kLeastReach = 1e-30F;  ///< Of a cluster that is one point.
/// 1 less the cosine of 2.6 degrees: in a narrower cone the normals differ by rounding.
constexpr float kNarrowestCone = 1e-3F;

class Refiner {
 public:
  Refiner(const Surface& surface, Clusters clusters, const PartitionOptions& options)
      : surface_(surface),
        options_(options),
        adjacency_(surface.indices, surface.positions.size()),
        owners_(surface.normals.size()),
        clusters_(clusters.runs.size()) {
    for (uint32_t c = 0; c < clusters_.size(); ++c) {
      for (const uint32_t triangle : clusters.of(clusters.runs[c])) owners_[triangle] = c;
    }
  }

  Clusters run() {
    for (int pass = 0; pass < kPasses; ++pass) {
      measure();
      for (uint32_t t = 0; t < owners_.size(); ++t) tryMove(t);
    }
    measure();
    Clusters out;
    out.triangles.resize(owners_.size());
    std::vector<uint32_t> places;
    uint32_t end = 0;
    for (const Cluster& cluster : clusters_) {
      places.push_back(end);
      if (cluster.triangles > 0) out.runs.push_back({end, cluster.triangles, cluster.vertices});
      end += cluster.triangles;
    }
    for (uint32_t t = 0; t < owners_.size(); ++t) out.triangles[places[owners_[t]]++] = t;
    return out;
  }

 private:
  struct Cluster {
    uint32_t vertices = 0, triangles = 0;
    Float4 center = {}, axis = {};
    float reach = 0;         ///< The largest squared distance from the centre.
    float least_cosine = 1;  ///< Between the axis and a normal.
  };

  void measure() {
    std::ranges::fill(clusters_, Cluster{});
    std::vector<uint32_t> last_vertex(clusters_.size(), MB_NONE);
    for (uint32_t v = 0; v < surface_.positions.size(); ++v) {
      for (const uint32_t t : adjacency_.around(v)) {
        if (last_vertex[owners_[t]] == v) continue;
        last_vertex[owners_[t]] = v;
        ++clusters_[owners_[t]].vertices;
        clusters_[owners_[t]].center += surface_.positions[v];
      }
    }
    for (uint32_t t = 0; t < owners_.size(); ++t) {
      ++clusters_[owners_[t]].triangles;
      clusters_[owners_[t]].axis += surface_.normals[t];
    }
    for (Cluster& cluster : clusters_) {
      cluster.center /= static_cast<float>(std::max(cluster.vertices, 1U));
      cluster.axis = unitOrZero(cluster.axis);
    }
    for (uint32_t t = 0; t < owners_.size(); ++t) {
      Cluster& cluster = clusters_[owners_[t]];
      cluster.reach = std::max(cluster.reach, reachOf(t, cluster));
      cluster.least_cosine = std::min(cluster.least_cosine, cosineOf(t, cluster));
    }
  }

  [[nodiscard]] float reachOf(uint32_t triangle, const Cluster& cluster) const {
    float reach = 0;
    for (const uint32_t vertex : surface_.corners(triangle)) {
      reach = std::max(reach, lengthSquared(surface_.positions[vertex] - cluster.center));
    }
    return reach;
  }

  [[nodiscard]] float cosineOf(uint32_t triangle, const Cluster& cluster) const {
    const Float4 normal = surface_.normals[triangle];
    return lengthSquared(normal) == 0 ? 1 : dot(normal, cluster.axis);
  }

  /// How many of the triangle's corners no other triangle of the cluster has.
  [[nodiscard]] uint32_t ownCorners(uint32_t triangle, uint32_t cluster) const {
    return static_cast<uint32_t>(std::ranges::count_if(surface_.corners(triangle), [&](uint32_t v) {
      return std::ranges::none_of(adjacency_.around(v), [&](uint32_t other) {
        return other != triangle && owners_[other] == cluster;
      });
    }));
  }

  /// What the triangle costs a cluster beside its vertices: it rises steeply at the rim of the
  /// sphere and of the cone, which are all that culling sees.
  [[nodiscard]] float strain(uint32_t triangle, const Cluster& cluster) const {
    const auto steep = [](float share) { return share * share * share * share; };
    const float in_sphere =
        steep(reachOf(triangle, cluster) / std::max(cluster.reach, kLeastReach));
    const float bend = 1 - cosineOf(triangle, cluster);
    const float in_cone = bend * steep(bend / std::max(1 - cluster.least_cosine, kNarrowestCone));
    return kSphereStrain * in_sphere + kConeStrain * options_.cone_weight * in_cone;
  }

  void tryMove(uint32_t triangle) {
    const auto corners = surface_.corners(triangle);
    if (std::ranges::any_of(corners,
                            [&](uint32_t v) { return adjacency_.valence(v) > kMostValence; })) {
      return;
    }
    const uint32_t from = owners_[triangle];
    const uint32_t freed = ownCorners(triangle, from);
    float best = static_cast<float>(freed) + strain(triangle, clusters_[from]);
    uint32_t to = from;
    uint32_t added = 0;
    for (const uint32_t vertex : corners) {
      for (const uint32_t neighbor : adjacency_.around(vertex)) {
        const uint32_t other = owners_[neighbor];
        const Cluster& cluster = clusters_[other];
        if (other == from || other == to || cluster.triangles == options_.max_triangles) continue;
        const uint32_t needed = ownCorners(triangle, other);
        const float cost = static_cast<float>(needed) + strain(triangle, cluster);
        if (cost >= best || cluster.vertices + needed > options_.max_vertices) continue;
        best = cost, to = other, added = needed;
      }
    }
    if (to == from) return;
    owners_[triangle] = to;
    --clusters_[from].triangles;
    clusters_[from].vertices -= freed;
    ++clusters_[to].triangles;
    clusters_[to].vertices += added;
  }

  const Surface& surface_;
  const PartitionOptions& options_;
  const Adjacency adjacency_;
  Array<uint32_t> owners_;  ///< Per triangle, its cluster.
  std::vector<Cluster> clusters_;
};

}  // namespace

Clusters refineClusters(const Surface& surface, Clusters clusters,
                        const PartitionOptions& options) {
  return Refiner(surface, std::move(clusters), options).run();
}

}  // namespace meshbake
