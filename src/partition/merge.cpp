// Packs the clusters that stopped short into full meshlets: the scraps of a connected surface, and
// the faces, charts and loose parts of one that is not. They share few vertices in any case, so
// choosing them by direction as well as by distance costs no reuse.

#include <algorithm>

#include "partition/clusters.hpp"
#include "partition/piece_tree.hpp"
#include "partition/scores.hpp"

namespace meshbake {
namespace {

/// The nearest pieces that a meshlet chooses from: twice the loose quads that fill 64 vertices.
constexpr uint32_t kPoolSize = 32;
constexpr float kSpreadCost = 10;  ///< Beside the costs of scores.cpp, at a cone weight of 1.
// In meshlets, what losing a cone and doubling a radius are worth.
constexpr float kMergeConeWorth = 0.7F;
constexpr float kSphereWorth = 0.2F;
/// A radius that grows by more times costs no more, so that far specks still fill their meshlets.
constexpr float kMostSwelling = 4;
constexpr float kLeastRadius = 1e-15F;  ///< So that the square of a length over it is finite.

/// Without branches, which a CPU could not predict.
inline Sphere enclose(const Sphere& a, const Sphere& b) {
  const Float4 from = toFloat4(a.center);
  const Float4 way = toFloat4(b.center) - from;
  const float distance = std::sqrt(lengthSquared(way));
  const Float4 radius = max(max(Float4{} + a.radius, Float4{} + b.radius),
                            Float4{} + (distance + a.radius + b.radius) / 2);
  // At no distance this is not a number or infinite, and min() gives 1.
  const Float4 share = min((radius - a.radius) / distance, Float4{} + 1);
  return {toVec(from + way * share), radius[0]};
}

inline Piece join(const Piece& a, const Piece& b, bool with_cones) {
  Piece both = {enclose(a.space, b.space), with_cones ? enclose(a.normals, b.normals) : a.normals,
                a.vertices + b.vertices, a.triangles + b.triangles};
  both.normals.radius = std::min(both.normals.radius, 1.0F);
  return both;
}

class Merger {
 public:
  Merger(const Surface& surface, Clusters clusters, const PartitionOptions& options)
      : surface_(surface),
        options_(options),
        in_(std::move(clusters)),
        marks_(surface.positions.size(), 0) {
    out_.triangles.resize(in_.triangles.size());
  }

  Clusters run() {
    std::vector<Sample> samples;
    for (const Clusters::Run& run : in_.runs) {
      if (run.vertices + 3 > options_.max_vertices || run.count == options_.max_triangles) {
        emit(in_.of(run));
        close(run.vertices);
        continue;
      }
      runs_.push_back(run);
      pieces_.push_back(describe(run));
      samples.push_back({pieces_.back().space.center, static_cast<uint32_t>(samples.size())});
    }
    if (samples.empty()) return std::move(out_);
    PieceTree tree(std::move(samples));
    // Largest first, as in packing bins; among equals in the tree's order, which sweeps space.
    std::vector<std::vector<uint32_t>> by_room(options_.max_vertices);
    for (const Sample& seed : tree.items()) {
      by_room[options_.max_vertices - runs_[seed.id].vertices].push_back(seed.id);
    }
    for (const std::vector<uint32_t>& seeds : by_room) {
      for (const uint32_t seed : seeds) {
        if (tree.contains(seed)) fill(tree, seed);
      }
    }
    return std::move(out_);
  }

 private:
  Piece describe(const Clusters::Run& run) {
    Box4 box;
    Box4 normal_box;
    for (const uint32_t triangle : in_.of(run)) {
      for (const uint32_t vertex : surface_.corners(triangle)) box.add(surface_.positions[vertex]);
      const Float4 normal = surface_.normals[triangle];
      if (lengthSquared(normal) > 0) normal_box.add(normal);
    }
    // The true balls lie between those that touch a box's sides and its corners.
    const auto ball = [](const Box4& b) {
      const float diagonal = std::sqrt(lengthSquared(b.high - b.low));
      return Sphere{toVec(b.center()), (diagonal + b.longestSide()) / 4};
    };
    Sphere normals = normal_box.low[0] <= 1 ? ball(normal_box) : Sphere{glm::vec3(0), 0};
    normals.radius = std::min(normals.radius, 1.0F);
    return {ball(box), normals, static_cast<float>(run.vertices), static_cast<float>(run.count)};
  }

  void emit(std::span<const uint32_t> triangles) {
    for (const uint32_t triangle : triangles) out_.triangles[emitted_++] = triangle;
  }

  void close(uint32_t vertices) {
    const uint32_t begin = out_.runs.empty() ? 0 : out_.runs.back().begin + out_.runs.back().count;
    out_.runs.push_back({begin, emitted_ - begin, vertices});
  }

  /// Fills the pool around the cluster, and returns the radius that the meshlet is likely to have.
  float gatherPool(PieceTree& tree, const Piece& cluster) {
    tree.gather(cluster.space.center, kPoolSize, ids_);
    pool_.count = static_cast<uint32_t>(ids_.size());
    float vertices = 0;
    float reach = 0;
    for (uint32_t i = 0; i < pool_.count; ++i) {
      const Piece& piece = pieces_[ids_[i]];
      pool_.set(i, piece);
      vertices += piece.vertices;
      reach += lengthSquared(piece.space.center - cluster.space.center);
    }
    // On a surface, area goes with the number of vertices.
    const float share = (static_cast<float>(options_.max_vertices) - cluster.vertices) / vertices;
    return std::sqrt(cluster.space.radius * cluster.space.radius +
                     2 * reach / static_cast<float>(pool_.count) * share);
  }

  /// Whether using the room that is left is worth what it does to the cone and the sphere.
  [[nodiscard]] bool isWorthIt(const Piece& cluster, const Piece& joined,
                               const MergeCosts& costs) const {
    const float room = std::min(costs.vertex_room / static_cast<float>(options_.max_vertices),
                                costs.triangle_room / static_cast<float>(options_.max_triangles));
    const float widening = joined.normals.radius - cluster.normals.radius;
    const float swelling = joined.space.radius / std::max(cluster.space.radius, kLeastRadius) - 1;
    return room >= (1 - room) * (1 - room) *
                       (widening * options_.cone_weight * kMergeConeWorth +
                        std::min(swelling, kMostSwelling) * kSphereWorth);
  }

  void fill(PieceTree& tree, uint32_t seed) {
    Piece cluster = pieces_[seed];
    tree.remove(seed);
    emit(in_.of(runs_[seed]));
    pool_.count = 0;
    MergeCosts costs = {};
    for (;;) {
      costs.vertex_room = static_cast<float>(options_.max_vertices) - cluster.vertices;
      costs.triangle_room = static_cast<float>(options_.max_triangles) - cluster.triangles;
      if (costs.vertex_room < 3 || costs.triangle_room < 1) break;
      if (pool_.count == 0) {
        const float radius = gatherPool(tree, cluster);
        if (pool_.count == 0) break;
        costs.per_length = 1 / std::max(radius, kLeastRadius);
        costs.per_spread = kSpreadCost * options_.cone_weight;
      }
      const uint32_t slot = bestPiece(pool_, cluster, costs);
      const uint32_t id = ids_[slot];
      const Piece joined = join(cluster, pieces_[id], options_.cone_weight > 0);
      if (!isWorthIt(cluster, joined, costs)) break;
      if (pieces_[id].vertices > costs.vertex_room || pieces_[id].triangles > costs.triangle_room) {
        if (costs.vertex_room > 3) cluster.vertices += takePart(id, cluster, costs);
        break;
      }
      cluster = joined;
      emit(in_.of(runs_[id]));
      tree.remove(id);
      ids_[slot] = ids_[--pool_.count];
      pool_.set(slot, pieces_[ids_[slot]]);
    }
    close(static_cast<uint32_t>(cluster.vertices));
  }

  /// Marks the triangle's corners, and returns how many were unmarked.
  uint32_t mark(uint32_t triangle) {
    uint32_t fresh = 0;
    for (const uint32_t vertex : surface_.corners(triangle)) {
      fresh += marks_[vertex] != mark_ ? 1 : 0;
      marks_[vertex] = mark_;
    }
    return fresh;
  }

  /// Emits as much of a piece as there is room for, from the end nearest to the cluster, and
  /// returns the vertices that this adds.
  float takePart(uint32_t id, const Piece& cluster, const MergeCosts& room) {
    Clusters::Run& run = runs_[id];
    const std::span triangles = in_.of(run);
    // Ordering by the farthest corner takes all the triangles among the nearest vertices.
    std::array<uint64_t, format::kMaxMeshletSize> keys;
    const Float4 center = toFloat4(cluster.space.center);
    for (size_t i = 0; i < triangles.size(); ++i) {
      float reach = 0;
      for (const uint32_t vertex : surface_.corners(triangles[i])) {
        reach = std::max(reach, lengthSquared(surface_.positions[vertex] - center));
      }
      keys[i] = uint64_t{std::bit_cast<uint32_t>(reach)} << 32 | triangles[i];
    }
    std::sort(keys.begin(), keys.begin() + run.count);
    std::transform(keys.begin(), keys.begin() + run.count, triangles.begin(),
                   [](uint64_t key) { return static_cast<uint32_t>(key); });

    ++mark_;
    uint32_t count = 0;
    float added = 0;
    for (; count + 1 < run.count && static_cast<float>(count) < room.triangle_room; ++count) {
      const auto fresh = static_cast<float>(mark(triangles[count]));
      if (added + fresh > room.vertex_room) break;
      added += fresh;
    }
    emit(triangles.first(count));
    ++mark_;
    run = {run.begin + count, run.count - count, 0};
    for (const uint32_t triangle : in_.of(run)) run.vertices += mark(triangle);
    pieces_[id] = describe(run);
    return added;
  }

  const Surface& surface_;
  const PartitionOptions& options_;
  Clusters in_, out_;
  uint32_t emitted_ = 0;
  std::vector<Clusters::Run> runs_;  ///< Per piece.
  std::vector<Piece> pieces_;
  Pool pool_;
  std::vector<uint32_t> ids_;  ///< Of the pool's pieces.
  Array<uint32_t> marks_;
  uint32_t mark_ = 0;
};

}  // namespace

Clusters mergeClusters(const Surface& surface, Clusters clusters, const PartitionOptions& options) {
  return Merger(surface, std::move(clusters), options).run();
}

}  // namespace meshbake
