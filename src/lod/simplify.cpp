#include "lod/simplify.hpp"

#include <meshoptimizer.h>

#include <algorithm>
#include <cfloat>

#include "lod/coverage.hpp"
#include "lod/deviation.hpp"

namespace meshbake {
namespace {

/// A little under half, because a coarse triangle costs more bits than a fine one: with this, all
/// levels together are about 2.2 times the size of the first.
constexpr double kTargetShare = 0.44;
constexpr double kGoodShare = 0.6;  ///< Of the triangles; with more left, seams may be moved.
constexpr double kUsefulShare = 0.7;

// In lengths of a mean edge: the error at which seams may be moved, and the most that a change of
// attributes counts for.
constexpr float kSeamErrorEdges = 1;
constexpr float kAttributeErrorEdges = 0.125F;

// What a change of one unit across a triangle costs, in lengths of that triangle.
constexpr float kNormalWeight = 0.25F;
constexpr float kUvWeight = 0.1F;
constexpr float kColorWeight = 0.5F;
constexpr float kSkinWeight = 1;

/// The attributes that the simplifier weighs, as floats.
class Features {
 public:
  Features(const Patch& patch, const VertexLayout& layout) {
    const std::vector<Field>& fields = layout.fields;
    const auto first_of = [&](MbSemantic semantic) {
      const auto found =
          std::ranges::find(fields, semantic, [](const Field& f) { return f.stored.semantic; });
      return found == fields.end() ? nullptr : &*found;
    };
    const std::array parts = {Part{first_of(MB_NORMAL), 3, kNormalWeight},
                              Part{first_of(MB_UV), 2, kUvWeight},
                              Part{first_of(MB_COLOR), 4, kColorWeight}};
    const Field* joints = first_of(MB_JOINTS);
    const Field* weights = first_of(MB_WEIGHTS);
    const bool skinned = joints != nullptr && weights != nullptr;
    for (const Part& part : parts) {
      if (part.field != nullptr) weights_.insert(weights_.end(), part.count, part.weight);
    }
    if (skinned) weights_.insert(weights_.end(), 3, kSkinWeight);

    values_.resize(patch.vertexCount() * weights_.size());
    float* out = values_.data();
    for (uint32_t v = 0; v < patch.vertexCount() && !weights_.empty(); ++v) {
      const int32_t* words = patch.wordsOf(v).data();
      for (const Part& part : parts) {
        if (part.field == nullptr) continue;
        const auto value = part.field->decode(words);
        for (size_t k = 0; k < part.count; ++k) *out++ = std::clamp(value[k], -1e4F, 1e4F);
      }
      if (!skinned) continue;
      const glm::vec3 blend = skinBlend(joints->decode(words), weights->decode(words));
      out = std::copy_n(&blend.x, 3, out);
    }
  }

  [[nodiscard]] const Array<float>& values() const { return values_; }
  [[nodiscard]] const std::vector<float>& weights() const { return weights_; }

 private:
  struct Part {
    const Field* field;
    size_t count;
    float weight;
  };

  /// Gives each joint a place in a cube, so that a skinning is a point that can be interpolated.
  static glm::vec3 skinBlend(const std::array<float, 4>& joints,
                             const std::array<float, 4>& weights) {
    glm::vec3 blend(0);
    for (size_t k = 0; k < 4; ++k) {
      const uint64_t hash = mixHash(mixHash(1, static_cast<uint64_t>(joints[k])), 0);
      const glm::vec3 place(hash >> 54, hash >> 44 & 1023, hash >> 34 & 1023);
      blend += place * (std::clamp(weights[k], 0.0F, 1.0F) / 1023);
    }
    return blend;
  }

  Array<float> values_;
  std::vector<float> weights_;
};

/// Marks the vertices whose UVs differ from those of the first vertex at their point, and that one.
void protectUvSeams(const Patch& patch, const VertexLayout& layout, Array<uint8_t>& locks) {
  if (patch.sources.size() == patch.vertexCount()) return;
  Array<uint32_t> first_at(patch.sources.size(), MB_NONE);
  for (uint32_t v = 0; v < patch.vertexCount(); ++v) {
    const uint32_t first = first_at[patch.point_of[v]] = std::min(first_at[patch.point_of[v]], v);
    for (const Field& field : layout.fields) {
      if (field.stored.semantic != MB_UV ||
          std::ranges::equal(patch.wordsOf(v).subspan(field.offset, 2),
                             patch.wordsOf(first).subspan(field.offset, 2))) {
        continue;
      }
      locks[v] |= meshopt_SimplifyVertex_Protect;
      locks[first] |= meshopt_SimplifyVertex_Protect;
    }
  }
}

/// For tangles of open faces, in which no edge can collapse: merges the vertices in each cell of a
/// grid. That may drop one of two equal triangles, so it is not for closed surfaces.
Array<uint32_t> mergeNearby(const GroupMesh& group, std::span<const glm::vec3> positions,
                            std::span<const uint8_t> locks, size_t target) {
  Array<uint32_t> indices(group.indices.size());
  indices.resize(meshopt_simplifySloppy(indices.data(), group.indices.data(), group.indices.size(),
                                        &positions[0].x, positions.size(), sizeof(glm::vec3),
                                        locks.data(), target, FLT_MAX, nullptr));

  dropCollapsed(group.patch, indices);
  return indices;
}

}  // namespace

std::optional<Simplified> simplifyGroup(const GroupMesh& group, const MeshPlan& plan) {
  const Patch& patch = group.patch;
  // No surface has so many triangles at a point, and the simplifier takes time in their square.
  if (group.indices.size() / 3 > 32 * patch.sources.size()) return std::nullopt;
  const Features features(patch, plan.layout);
  // The source's positions, since two points that only quantization joins must stay two; but
  // open borders that it joins are a seam, and must move as one.
  Array<glm::vec3> positions(patch.vertexCount());
  Array<uint8_t> locks(patch.vertexCount());
  for (uint32_t v = 0; v < patch.vertexCount(); ++v) {
    const bool open = group.flags[patch.point_of[v]] == kOnBorder;
    positions[v] = open ? patch.positions[v] : patch.sources[patch.point_of[v]];
    locks[v] = (group.flags[patch.point_of[v]] & kLocked) != 0 ? meshopt_SimplifyVertex_Lock : 0;
  }
  const bool free = std::ranges::count(locks, 0) == std::ssize(locks);
  protectUvSeams(patch, plan.layout, locks);

  const size_t target =
      static_cast<size_t>(static_cast<double>(group.indices.size()) * kTargetShare) / 3 * 3;
  Array<uint32_t> indices;
  float error = 0;
  const auto share_after = [&](unsigned options, float most_error) {
    indices.resize(group.indices.size());
    indices.resize(meshopt_simplifyWithAttributes(
        indices.data(), group.indices.data(), group.indices.size(), &positions[0].x,
        positions.size(), sizeof(glm::vec3), features.values().data(),
        features.weights().size() * sizeof(float), features.weights().data(),
        features.weights().size(), locks.data(), target, most_error,
        options | meshopt_SimplifyErrorAbsolute | meshopt_SimplifyPermissive, &error));
    return static_cast<double>(indices.size()) / static_cast<double>(group.indices.size());
  };
  const bool has_seams = std::ranges::max(locks) > meshopt_SimplifyVertex_Lock;
  const float edge = meanEdge(patch, group.indices);
  double share = share_after(0, has_seams ? kSeamErrorEdges * edge : FLT_MAX);
  if (share > kGoodShare && (free || has_seams)) {
    for (uint8_t& lock : locks) lock &= meshopt_SimplifyVertex_Lock;
    // Pruning removes whole parts whether or not they are locked.
    share = share_after(free ? meshopt_SimplifyPrune : 0, FLT_MAX);
  }
  if (share > kUsefulShare && std::ranges::count(group.flags, kOnBorder) > 0) {
    indices = mergeNearby(group, positions, locks, target);
    share = static_cast<double>(indices.size()) / static_cast<double>(group.indices.size());
  }
  if (share > kUsefulShare || indices.empty()) return std::nullopt;

  // meshoptimizer's error is a mean over planes, and counts attributes as lengths without bound.
  error = farthestVertex(group, indices, edge, std::fmin(error, kAttributeErrorEdges * edge));
  GroupMesh simpler = {patch, std::move(indices), group.flags};
  const float growth = keepCoverage(group, simpler, plan);
  return Simplified{Extractor(simpler.patch).extract(std::move(simpler.indices), simpler.flags),
                    std::max(error, growth), growth};
}

}  // namespace meshbake
