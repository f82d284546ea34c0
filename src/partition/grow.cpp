// Grows a cluster a vertex at a time, taking every triangle whose corners are then all inside.

#include <algorithm>

#include "base/adjacency.hpp"
#include "partition/clusters.hpp"
#include "partition/scores.hpp"

namespace meshbake {
namespace {

/// A vertex's triangles are looked at only this far, so that the hub of a fan costs no more.
constexpr uint32_t kMostAround = 128;
constexpr uint16_t kNoSlot = UINT16_MAX;

// A candidate's cost is its squared distance from the centre, times these. They were fitted to the
// benchmark's models, for few meshlets first, and then small spheres and narrow cones.
/// By how many triangles it completes: with two or more the border does not lengthen.
constexpr std::array<float, 4> kGainFactors = {1, 1, 0.05F, 0.017F};
/// By how many it leaves to others: with none, no other meshlet needs a copy of it.
constexpr std::array<float, 4> kLeftFactors = {0.03F, 0.7F, 0.55F, 1};
/// For a single triangle, by how many are left at each end of its edge: a notch or a straight side
/// is followed by cheap steps, a corner is not.
constexpr std::array<float, 6> kEndFactors = {1, 0.05F, 0.765F, 0.63F, 1, 1.1F};
/// For a vertex that an earlier cluster has, and for an end that it has.
constexpr std::array<float, 2> kSharedFactors = {1, 0.7F};
constexpr std::array<float, 2> kSharedEndFactors = {1, 1.27F};
/// For each vertex that joined before it was offered; keeps clusters of long triangles compact.
constexpr float kLateness = 0.045F;
/// The cost of normals starts this far toward the rim of the cone so far, and grows at this rate.
constexpr float kRimShare = 0.7F;
constexpr float kConeCost = 100;
/// The rate falls as the cone widens. This, 1 less the cosine of 11 degrees, limits it while flat.
constexpr float kLeastBend = 0.02F;

struct VertexState {
  uint32_t live;   ///< Triangles around it that no cluster has.
  uint16_t slot;   ///< In the frontier.
  uint8_t inside;  ///< 1 if it is in the growing cluster.
  uint8_t used;    ///< 1 if an earlier cluster has it.
};

struct Candidate {
  uint32_t vertex;
  uint32_t gain;      ///< Triangles that it would complete.
  uint32_t triangle;  ///< The first of them.
};

class Grower {
 public:
  Grower(const Surface& surface, Islands islands, const PartitionOptions& options)
      : surface_(surface),
        options_(options),
        open_(islands.clusters.triangles.begin() + islands.covered,
              islands.clusters.triangles.end()),
        adjacency_(surface.indices, surface.positions.size(), open_),
        first_live_(adjacency_.starts),
        states_(surface.positions.size() + 1),
        corners_(surface.indices.size()),
        out_(std::move(islands.clusters)),
        taken_(islands.covered) {
    std::ranges::copy(surface.indices, corners_.data());
    for (uint32_t v = 0; v < nowhere(); ++v) states_[v] = {adjacency_.valence(v), kNoSlot, 0, 0};
    states_.back() = {0, kNoSlot, 0, 0};
  }

  Clusters run(double start) {
    growFrom(open_[static_cast<size_t>(start * static_cast<double>(open_.size()))]);
    while (taken_ < out_.triangles.size()) growFrom(nextSeed());
    return std::move(out_);
  }

 private:
  /// The vertex that stands for the corners of a triangle once it is taken.
  [[nodiscard]] uint32_t nowhere() const { return static_cast<uint32_t>(states_.size() - 1); }
  [[nodiscard]] bool isTaken(uint32_t triangle) const {
    return corners_[size_t{3} * triangle] == nowhere();
  }
  [[nodiscard]] bool hasTriangleRoom() const { return taken_ < triangle_limit_; }

  /// A triangle to start from. The oldest corner between earlier clusters leaves the fewest scraps.
  uint32_t nextSeed() {
    const auto first_live = [&](uint32_t vertex) {
      while (isTaken(adjacency_.triangles[first_live_[vertex]])) ++first_live_[vertex];
      return adjacency_.triangles[first_live_[vertex]];
    };
    for (; next_junction_ < junctions_.size(); ++next_junction_) {
      if (states_[junctions_[next_junction_]].live > 0)
        return first_live(junctions_[next_junction_]);
    }
    if (seed_ != MB_NONE) return first_live(seed_);
    for (; !border_.empty(); border_.pop_back()) {
      if (states_[border_.back()].live > 0) return first_live(border_.back());
    }
    while (isTaken(open_[cursor_])) ++cursor_;
    return open_[cursor_];
  }

  void growFrom(uint32_t seed) {
    const uint32_t begin = taken_;
    triangle_limit_ = begin + options_.max_triangles;
    vertex_count_ = 0;
    position_sum_ = normal_sum_ = Float4{};
    take(seed);
    // A hub goes in first and is not searched, since its neighbours will find its triangles.
    const uint32_t hub = std::ranges::max(
        surface_.corners(seed), {}, [&](uint32_t vertex) { return adjacency_.valence(vertex); });
    if (adjacency_.valence(hub) > kMostAround) enter(hub);
    for (const uint32_t vertex : surface_.corners(seed)) {
      if (states_[vertex].inside != 0) continue;
      if (states_[vertex].slot != kNoSlot) withdraw(states_[vertex].slot);
      admit(vertex);
    }
    const float cone_cost = kConeCost * options_.cone_weight;
    float bend = 0;  // The most by which a cosine with the axis fell short of 1.
    while (frontier_.count > 0 && vertex_count_ < options_.max_vertices && hasTriangleRoom()) {
      Growth growth = {toVec(position_sum_ / static_cast<float>(vertex_count_)), {}, 0, 0};
      if (cone_cost > 0) {
        axis_ = unitOrZero(normal_sum_);
        growth.axis = toVec(axis_);
        growth.rim = 1 - bend * kRimShare;
        growth.cone_cost = cone_cost / std::sqrt(bend * kRimShare + kLeastBend);
      }
      const uint32_t slot = bestVertex(frontier_, growth);
      bend = std::max(bend, 1 - glm::dot(frontier_.normals[slot], growth.axis));
      const Candidate chosen = candidates_[slot];
      withdraw(slot);
      take(chosen.triangle);
      admit(chosen.vertex);
    }
    out_.runs.push_back({begin, taken_ - begin, vertex_count_});
    close();
  }

  void take(uint32_t triangle) {
    out_.triangles[taken_++] = triangle;
    normal_sum_ += surface_.normals[triangle];
    for (uint32_t& corner : std::span(corners_).subspan(size_t{3} * triangle).first<3>()) {
      --states_[corner].live;
      corner = nowhere();
    }
  }

  void enter(uint32_t vertex) {
    states_[vertex].inside = 1;
    vertices_[vertex_count_++] = vertex;
    position_sum_ += surface_.positions[vertex];
  }

  /// Enters the vertex, takes the triangles that it completes, and offers the vertices next to it.
  void admit(uint32_t vertex) {
    enter(vertex);

    const uint32_t end = adjacency_.starts[vertex + 1];
    uint32_t begin = adjacency_.starts[vertex];
    if (end - begin > kMostAround) {
      while (first_live_[vertex] < end && isTaken(adjacency_.triangles[first_live_[vertex]])) {
        ++first_live_[vertex];
      }
      begin = first_live_[vertex];
    }
    // Sorted without branches into those that are complete, and those that lack one corner.
    std::array<uint32_t, kMostAround + 1> complete, lacking, missing;
    uint32_t complete_count = 0;
    uint32_t lacking_count = 0;
    for (uint32_t i = begin; i < std::min(end, begin + kMostAround); ++i) {
      const uint32_t triangle = adjacency_.triangles[i];
      const uint32_t* c = &corners_[size_t{3} * triangle];
      const uint32_t in0 = states_[c[0]].inside;
      const uint32_t in1 = states_[c[1]].inside;
      const uint32_t in2 = states_[c[2]].inside;
      complete[complete_count] = lacking[lacking_count] = triangle;
      missing[lacking_count] = (c[0] & (in0 - 1)) | (c[1] & (in1 - 1)) | (c[2] & (in2 - 1));
      complete_count += in0 & in1 & in2;
      lacking_count += in0 + in1 + in2 == 2 ? 1 : 0;
    }
    for (uint32_t i = 0; i < complete_count && hasTriangleRoom(); ++i) take(complete[i]);
    for (uint32_t i = 0; i < lacking_count; ++i) offer(missing[i], lacking[i], vertex);
  }

  void offer(uint32_t vertex, uint32_t triangle, uint32_t admitted) {
    VertexState& state = states_[vertex];
    Float4 normal = surface_.normals[triangle];
    if (state.slot == kNoSlot) {
      if (frontier_.count == Frontier::kCapacity) return;
      state.slot = static_cast<uint16_t>(frontier_.count++);
      candidates_[state.slot] = {vertex, 0, triangle};
      frontier_.positions.set(state.slot, surface_.positions[vertex]);
    } else {
      const Float4 old = surface_.normals[candidates_[state.slot].triangle];
      if (dot(old - normal, axis_) < 0) normal = old;
    }
    frontier_.normals.set(state.slot, normal);
    const uint32_t gain = ++candidates_[state.slot].gain;
    float factor = kGainFactors[std::min(gain, 3U)] *
                   kLeftFactors[std::min(state.live - gain, 3U)] * kSharedFactors[state.used] *
                   (1 + static_cast<float>(vertex_count_) * kLateness);
    if (gain == 1) {
      const uint32_t* c = &corners_[size_t{3} * triangle];
      for (const uint32_t end : {admitted, c[0] ^ c[1] ^ c[2] ^ vertex ^ admitted}) {
        factor *=
            kEndFactors[std::min(states_[end].live, 5U)] * kSharedEndFactors[states_[end].used];
      }
    }
    frontier_.factors[state.slot] = factor;
  }

  void withdraw(uint32_t slot) {
    const uint32_t last = --frontier_.count;
    states_[candidates_[last].vertex].slot = static_cast<uint16_t>(slot);
    states_[candidates_[slot].vertex].slot = kNoSlot;
    candidates_[slot] = candidates_[last];
    frontier_.positions.set(slot, frontier_.positions[last]);
    frontier_.normals.set(slot, frontier_.normals[last]);
    frontier_.factors[slot] = frontier_.factors[last];
  }

  void close() {
    for (uint32_t i = 0; i < frontier_.count; ++i) states_[candidates_[i].vertex].slot = kNoSlot;
    frontier_.count = 0;
    seed_ = MB_NONE;
    uint32_t fewest = UINT32_MAX;
    for (const uint32_t vertex : std::span(vertices_).first(vertex_count_)) {
      VertexState& state = states_[vertex];
      state.inside = 0;
      if (state.live == 0) continue;
      (state.used > 0 ? junctions_ : border_).push_back(vertex);
      state.used = 1;
      if (state.live < fewest) fewest = state.live, seed_ = vertex;
    }
  }

  const Surface& surface_;
  const PartitionOptions& options_;
  const std::vector<uint32_t> open_;  ///< The triangles that are in no island.
  const Adjacency adjacency_;
  /// Per vertex, a place in its triangles before which all are taken.
  Array<uint32_t> first_live_;
  Array<VertexState> states_;
  Array<uint32_t> corners_;
  Clusters out_;
  uint32_t taken_;

  uint32_t seed_ = MB_NONE;
  uint32_t cursor_ = 0;
  std::vector<uint32_t> border_, junctions_;  ///< Vertices of one earlier cluster, and of several.
  size_t next_junction_ = 0;

  Frontier frontier_;
  std::array<Candidate, Frontier::kCapacity> candidates_;
  std::array<uint32_t, format::kMaxMeshletSize> vertices_;
  uint32_t vertex_count_ = 0;
  uint32_t triangle_limit_ = 0;
  Float4 position_sum_ = {}, normal_sum_ = {}, axis_ = {};
};

}  // namespace

Clusters growClusters(const Surface& surface, Islands islands, const PartitionOptions& options,
                      double start) {
  if (islands.covered == islands.clusters.triangles.size()) return std::move(islands.clusters);
  return Grower(surface, std::move(islands), options).run(start);
}

}  // namespace meshbake
