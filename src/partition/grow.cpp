// Grows a cluster a vertex at a time, taking every triangle whose corners are then all inside.

#include <algorithm>

#include "base/tune.hpp"
#include "optimize/adjacency.hpp"
#include "partition/clusters.hpp"
#include "partition/scores.hpp"

namespace meshbake {
namespace {

/// A vertex's triangles are looked at only this far, so that the hub of a fan costs no more.
constexpr uint32_t kMostAround = 128;
constexpr uint16_t kNoSlot = UINT16_MAX;

struct VertexState {
  uint32_t live;   ///< Triangles around it that no cluster has.
  uint16_t slot;   ///< In the frontier.
  uint8_t inside;  ///< 1 if it is in the growing cluster.
  uint8_t used;    ///< By how many clusters, up to a few.
};

struct Candidate {
  uint32_t vertex;
  uint32_t gain;      ///< Triangles that it would complete.
  uint32_t triangle;  ///< The first of them.
};

class Grower {
 public:
  Grower(const Surface& surface, const PartitionOptions& options)
      : surface_(surface),
        options_(options),
        adjacency_(surface.indices, surface.positions.size()),
        first_live_(adjacency_.starts),
        states_(surface.positions.size() + 1),
        corners_(surface.indices.size()) {
    std::ranges::copy(surface.indices, corners_.data());
    for (uint32_t v = 0; v < nowhere(); ++v) states_[v] = {adjacency_.valence(v), kNoSlot, 0, 0};
    states_.back() = {0, kNoSlot, 0, 0};
    out_.triangles.resize(surface.normals.size());
  }

  Clusters run() {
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

  /// A triangle to start from. Starting in a corner between earlier clusters leaves the fewest
  /// scraps.
  uint32_t nextSeed() {
    const auto first_live = [&](uint32_t vertex) {
      while (isTaken(adjacency_.triangles[first_live_[vertex]])) ++first_live_[vertex];
      return adjacency_.triangles[first_live_[vertex]];
    };
    const int mode = static_cast<int>(TUNE("SEED", 0));
    if (mode == 0 && seed_ != MB_NONE) return first_live(seed_);
    for (; corner_head_ < corner_queue_.size(); ++corner_head_) {
      if (states_[corner_queue_[corner_head_]].live > 0) {
        if (mode == 2) {
          uint32_t best = corner_queue_[corner_head_];
          size_t seen = 0;
          for (size_t i = corner_head_; i < corner_queue_.size() && seen < TUNE("WIN", 8); ++i) {
            const uint32_t v = corner_queue_[i];
            if (states_[v].live == 0) continue;
            ++seen;
            if (states_[v].live < states_[best].live) best = v;
          }
          return first_live(best);
        }
        return first_live(corner_queue_[corner_head_]);
      }
    }
    if (seed_ != MB_NONE) return first_live(seed_);
    for (; !border_.empty(); border_.pop_back()) {
      if (states_[border_.back()].live > 0) return first_live(border_.back());
    }
    while (isTaken(cursor_)) ++cursor_;
    return cursor_;
  }

  void growFrom(uint32_t seed) {
    const uint32_t begin = taken_;
    triangle_limit_ = begin + options_.max_triangles;
    vertex_count_ = 0;
    position_sum_ = normal_sum_ = glm::vec3(0);
    take(seed);
    for (const uint32_t vertex : surface_.corners(seed)) {
      if (states_[vertex].slot != kNoSlot) withdraw(states_[vertex].slot);
      admit(vertex);
    }
    const float cone_cost = TUNE("CONE", 16) * options_.cone_weight;
    while (frontier_.count > 0 && vertex_count_ < options_.max_vertices && hasTriangleRoom()) {
      const glm::vec3 center = position_sum_ * (1 / static_cast<float>(vertex_count_));
      const uint32_t slot = bestVertex(frontier_, center, unitOrZero(normal_sum_), cone_cost);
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

  void admit(uint32_t vertex) {
    states_[vertex].inside = 1;
    vertices_[vertex_count_++] = vertex;
    position_sum_ += surface_.positions[vertex];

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
    for (uint32_t i = 0; i < lacking_count; ++i) offer(missing[i], lacking[i]);
  }

  void offer(uint32_t vertex, uint32_t triangle) {
    VertexState& state = states_[vertex];
    glm::vec3 normal = surface_.normals[triangle];
    if (state.slot == kNoSlot) {
      if (frontier_.count == Frontier::kCapacity) return;
      state.slot = static_cast<uint16_t>(frontier_.count++);
      candidates_[state.slot] = {vertex, 0, triangle};
      frontier_.positions.set(state.slot, surface_.positions[vertex]);
    } else {
      normal = (normal + frontier_.normals[state.slot]) * 0.5F;
    }
    frontier_.normals.set(state.slot, normal);
    const uint32_t gain = ++candidates_[state.slot].gain;
    const uint32_t left = state.live - gain;
    float factor = gain == 1 ? 1 : gain == 2 ? TUNE("G2", 0.4) : TUNE("G3", 0.1);
    if (left == 0) factor *= TUNE("L0", 0.1);
    if (left == 1) factor *= TUNE("L1", 0.7);
    if (left == 2) factor *= TUNE("L2", 0.9);
    if (state.used > 0) factor *= TUNE("USED", 1);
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
    float best = kInfinity;
    for (const uint32_t vertex : std::span(vertices_).first(vertex_count_)) {
      VertexState& state = states_[vertex];
      state.inside = 0;
      if (state.live == 0) continue;
      if (state.used > 0)
        corner_queue_.push_back(vertex);
      else
        border_.push_back(vertex);
      const float cost = static_cast<float>(state.live) - (state.used > 0 ? TUNE("SU", 0) : 0);
      state.used = 1;
      if (cost < best) best = cost, seed_ = vertex;
    }
  }

  const Surface& surface_;
  const PartitionOptions& options_;
  const Adjacency adjacency_;
  Array<uint32_t>
      first_live_;  ///< Per vertex, a place in its triangles before which all are taken.
  Array<VertexState> states_;
  Array<uint32_t> corners_;
  Clusters out_;
  uint32_t taken_ = 0;

  uint32_t seed_ = MB_NONE;
  uint32_t cursor_ = 0;
  std::vector<uint32_t> border_, corner_queue_;
  size_t corner_head_ = 0;

  Frontier frontier_;
  std::array<Candidate, Frontier::kCapacity> candidates_;
  std::array<uint32_t, 256> vertices_;
  uint32_t vertex_count_ = 0;
  uint32_t triangle_limit_ = 0;
  glm::vec3 position_sum_ = {}, normal_sum_ = {};
};

}  // namespace

Clusters growClusters(const Surface& surface, const PartitionOptions& options) {
  return Grower(surface, options).run();
}

}  // namespace meshbake
