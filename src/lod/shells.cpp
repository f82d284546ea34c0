// A meshlet is probed along the normals of a few of its triangles. That can miss a small overlap,
// which then changes by no more than the error, as anything else may.

#include "lod/shells.hpp"

#include <algorithm>
#include <optional>

#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "base/samples.hpp"
#include "lod/run_tree.hpp"

namespace meshbake::lod {
namespace {

/// Surfaces farther apart than this share of their object's size meet only in its last triangles.
constexpr float kWidestGap = 1.0F / 16;
/// Of the gap, what each of the two may use up.
constexpr float kRoomShare = 0.45F;
constexpr float kLeastCosine = 0.7F;
constexpr uint32_t kProbes = 4;
/// A probe gives up in a tangle, so that it takes constant time.
constexpr uint32_t kMostMeshlets = 12;

struct Item {
  uint32_t patch, meshlet;
};

/// The nearest surface along a line, on one side.
struct Hit {
  float distance;
  bool alike = false;  ///< It faces the same way.
  bool opaque = false;
};

class Prober {
 public:
  Prober(std::span<const LevelPatch> patches, std::span<const Object> objects,
         std::span<const glm::dmat4> matrices)
      : patches_(patches), objects_(objects), positions_(patches.size()) {
    for (uint32_t p = 0; p < patches.size(); ++p) {
      for (uint32_t m = 0; m < patches[p].meshlets.size(); ++m) items_.push_back({p, m});
      const glm::dmat4& matrix = matrices[patches[p].object];
      mirrored_.push_back(glm::determinant(glm::dmat3(matrix)) < 0);
    }
    const glm::dmat4 from_first = translation(-glm::dvec3(matrices[0][3]));
    parallelFor(patches.size(), [&](size_t p) {
      const glm::mat4 matrix = from_first * matrices[patches[p].object];
      const auto columns = std::bit_cast<std::array<Float4, 4>>(matrix);
      positions_[p].resize(patches[p].patch.vertexCount());
      std::ranges::transform(patches[p].patch.positions, positions_[p].begin(), [&](glm::vec3 v) {
        return columns[0] * v.x + columns[1] * v.y + columns[2] * v.z + columns[3];
      });
    });
    std::vector<Box4> boxes(items_.size());
    std::vector<Sample> samples(items_.size());
    parallelBlocks(items_.size(), 1024, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        const auto [p, m] = items_[i];
        for (const uint32_t v : patches[p].meshlets.vertices(m)) boxes[i].add(positions_[p][v]);
        const Float4 center = boxes[i].center();
        samples[i] = {std::isfinite(lengthSquared(center)) ? toVec(center) : glm::vec3(0),
                      static_cast<uint32_t>(i)};
      }
    });
    std::vector<uint32_t> order;
    std::vector<Box4> sorted;
    forEachCompactRun(
        samples, [](auto run) { return run.size() <= 4; },
        [&](auto run) {
          for (const Sample& sample : run)
            order.push_back(sample.id), sorted.push_back(boxes[sample.id]);
        });
    tree_.emplace(std::move(order), std::move(sorted));
  }

  /// How far the meshlet may rise, or if negative sink, in its object's units; infinite if it is
  /// free.
  [[nodiscard]] float roomOf(uint32_t patch, uint32_t meshlet) const {
    const Object& object = objects_[patches_[patch].object];
    const uint32_t count = patches_[patch].meshlets.descs[meshlet].primCount;
    const float widest = kWidestGap * object.box.longestSide() * object.scale;
    float front = 0;
    float back = 0;
    for (uint32_t i = 0; i < std::min(kProbes, count); ++i) {
      const auto [ahead, behind] =
          probe({patch, meshlet}, (2 * i + 1) * count / (2 * std::min(kProbes, count)), widest,
                object.step * object.scale / 2);
      const auto keep = [&](float& gap, bool found, float distance) {
        gap = !found ? 0 : i == 0 ? distance : std::min(gap, distance);
      };
      keep(front, ahead.alike && ahead.opaque, ahead.distance);
      keep(back, behind.alike && isOpaque({patch, meshlet}), behind.distance);
      if (front == 0 && back == 0) return kInfinity;
    }
    // A layer between two others keeps below the outer one; what comes through it is still hidden.
    return (front > 0 ? front : -back) * kRoomShare / object.scale;
  }

 private:
  [[nodiscard]] bool isOpaque(Item item) const {
    const LevelPatch& level = patches_[item.patch];
    return objects_[level.object].members[level.clusters[item.meshlet].member].opaque;
  }

  [[nodiscard]] std::array<Hit, 2> probe(Item item, uint32_t triangle, float widest,
                                         float least) const {
    const Meshlets& own = patches_[item.patch].meshlets;
    const auto corner = [&](size_t k) {
      return positions_[item.patch][own.vertices(
          item.meshlet)[own.corners(item.meshlet)[size_t{3} * triangle + k]]];
    };
    const Float4 from = (corner(0) + corner(1) + corner(2)) / 3;
    const Float4 normal = unitOrZero(cross(corner(1) - corner(0), corner(2) - corner(0))) *
                          (mirrored_[item.patch] ? -1.0F : 1.0F);
    std::array<Hit, 2> hits = {Hit{widest}, Hit{widest}};
    if (!(lengthSquared(normal) > 0)) return hits;
    const Float4 right = toFloat4(perpendicular(toVec(normal)));
    const Float4 up = cross(normal, right);
    const Float4 inverse = 1 / (normal + 1e-20F);
    uint32_t visited = 0;
    const auto crosses = [&](const Box4& box) {
      const Float4 a = (box.low - from) * inverse;
      const Float4 b = (box.high - from) * inverse;
      return visited < kMostMeshlets && std::max(largest(min(a, b)), -hits[1].distance) <=
                                            std::min(-largest(-max(a, b)), hits[0].distance);
    };
    tree_->search(crosses, [&](uint32_t index) {
      ++visited;
      const auto [p, m] = items_[index];
      // Seen along the line, with a bit for each side of it that a vertex is on.
      std::array<glm::vec3, 256> seen;
      std::array<uint8_t, 256> sides;
      size_t count = 0;
      for (const uint32_t v : patches_[p].meshlets.vertices(m)) {
        const Float4 d = positions_[p][v] - from;
        const glm::vec3 q = seen[count] = {dot(d, right), dot(d, up), dot(d, normal)};
        sides[count++] = static_cast<uint8_t>((q.x < 0 ? 1 : 2) | (q.y < 0 ? 4 : 8));
      }
      const std::span corners = patches_[p].meshlets.corners(m);
      for (size_t i = 0; i < corners.size(); i += 3) {
        if ((sides[corners[i]] & sides[corners[i + 1]] & sides[corners[i + 2]]) != 0) continue;
        const glm::mat3 t(seen[corners[i]], seen[corners[i + 1]], seen[corners[i + 2]]);
        const glm::vec3 weights =
            glm::cross(glm::vec3(t[0].x, t[1].x, t[2].x), glm::vec3(t[0].y, t[1].y, t[2].y));
        const float sum = weights.x + weights.y + weights.z;
        if (sum == 0 || largest(-weights * sum) > 0) continue;
        const float height = (t * weights).z / sum;
        Hit& hit = hits[height < 0 ? 1 : 0];
        if (std::abs(height) <= least || std::abs(height) >= hit.distance) continue;
        const float facing = unitOrZero(glm::cross(t[1] - t[0], t[2] - t[0])).z;
        hit = {std::abs(height), (mirrored_[p] ? -facing : facing) > kLeastCosine,
               isOpaque({p, m})};
      }
    });
    return hits;
  }

  std::span<const LevelPatch> patches_;
  std::span<const Object> objects_;
  std::vector<Array<Float4>> positions_;  ///< Per patch and vertex, in the world.
  std::vector<bool> mirrored_;            ///< Per patch.
  std::vector<Item> items_;
  std::optional<RunTree> tree_;
};

}  // namespace

void findShells(std::span<LevelPatch> patches, std::span<const Object> objects,
                std::span<const glm::dmat4> matrices) {
  const Prober prober(patches, objects, matrices);
  parallelFor(patches.size(), [&](size_t p) {
    LevelPatch& level = patches[p];
    // Its points stay among the source's, so they could only be held back.
    if (objects[level.object].moves()) return;
    for (uint32_t m = 0; m < level.meshlets.size(); ++m) {
      const PointHistory found = {.room = prober.roomOf(static_cast<uint32_t>(p), m)};
      if (found.room == kInfinity) continue;
      for (const uint32_t v : level.meshlets.vertices(m))
        level.history[level.patch.point_of[v]].merge(found);
    }
  });
}

}  // namespace meshbake::lod
