#include "import/skinning.hpp"

#include <cmath>
#include <unordered_map>

#include "import/refusal.hpp"
#include "import/vectors.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {
namespace {

/// The mesh's joints and weights, set by set.
template <class AnyMesh>
auto influenceSets(AnyMesh& mesh) {
  using Values = decltype(mesh.positions.data());
  std::vector<std::pair<Values, Values>> sets;
  for (;;) {
    auto* joints = findAttribute(mesh, MB_JOINTS, static_cast<uint32_t>(sets.size()));
    auto* weights = findAttribute(mesh, MB_WEIGHTS, static_cast<uint32_t>(sets.size()));
    if (joints == nullptr || weights == nullptr) return sets;
    sets.emplace_back(joints->values.data(), weights->values.data());
  }
}

void removeSetsFrom(Mesh& mesh, size_t first) {
  std::erase_if(mesh.attributes, [&](const Attribute& attribute) {
    return (attribute.semantic == MB_JOINTS || attribute.semantic == MB_WEIGHTS) &&
           attribute.index >= first;
  });
}

}  // namespace

void Influences::add(size_t vertex, float joint, float weight) {
  Slot slot = {joint, weight};
  for (Slot& kept : slots_[vertex]) {
    if (slot.weight > kept.weight) std::swap(slot, kept);
  }
}

void Influences::store(Mesh& mesh) const {
  const bool needs_two =
      std::ranges::any_of(slots_, [](const auto& slots) { return slots[4].weight > 0; });
  for (uint32_t set = 0; set < (needs_two ? 2U : 1U); ++set) {
    Attribute joints = {MB_JOINTS, set, Array<float>(slots_.size() * 4)};
    Attribute weights = {MB_WEIGHTS, set, Array<float>(slots_.size() * 4)};
    for (size_t i = 0; i < joints.values.size(); ++i) {
      const Slot& slot = slots_[i / 4][set * 4 + i % 4];
      double total = 0;
      for (const Slot& any : slots_[i / 4]) total += any.weight;
      joints.values[i] = slot.joint;
      weights.values[i] = slot.weight > 0 ? static_cast<float>(slot.weight / total) : 0;
    }
    mesh.attributes.push_back(std::move(joints));
    mesh.attributes.push_back(std::move(weights));
  }
}

void tidyInfluences(Mesh& mesh) {
  auto sets = influenceSets(mesh);
  if (sets.size() > 2) {
    Influences heaviest(mesh.vertexCount());
    for (const auto& [joints, weights] : sets) {
      for (size_t i = 0; i < mesh.vertexCount() * 4; ++i)
        heaviest.add(i / 4, joints[i], weights[i]);
    }
    removeSetsFrom(mesh, 0);
    heaviest.store(mesh);
    sets = influenceSets(mesh);
  }
  removeSetsFrom(mesh, sets.size());
  if (sets.empty()) return;
  parallelBlocks(mesh.vertexCount(), kBlockItems, [&](size_t begin, size_t end) {
    for (size_t vertex = begin; vertex < end; ++vertex) {
      bool weighted = false;
      for (const auto& [joints, weights] : sets) {
        for (size_t i = vertex * 4; i < vertex * 4 + 4; ++i) {
          if (!(weights[i] > 0 && weights[i] < 1e30F)) joints[i] = weights[i] = 0;
          if (!(joints[i] >= 0 && joints[i] <= UINT16_MAX) ||
              joints[i] != static_cast<float>(static_cast<int>(joints[i]))) {
            refuse("{} is not a joint index; export the model again", joints[i]);
          }
          weighted = weighted || weights[i] > 0;
        }
      }
      if (!weighted) sets[0].second[vertex * 4] = 1;
    }
  });
}

std::vector<uint32_t> findJointLimits(const Scene& scene) {
  std::vector<uint32_t> limits(scene.meshes.size(), UINT32_MAX);
  for (const Instance& instance : scene.instances) {
    if (instance.skin == MB_NONE) continue;
    const auto count = static_cast<uint32_t>(scene.skins[instance.skin].joints.size());
    limits[instance.mesh] = std::min(limits[instance.mesh], count);
  }
  return limits;
}

void checkJoints(const Mesh& mesh, uint32_t limit) {
  for (const Attribute& attribute : mesh.attributes) {
    if (limit == UINT32_MAX || attribute.semantic != MB_JOINTS) continue;
    if (const float last = std::ranges::max(attribute.values); last >= static_cast<float>(limit)) {
      refuse("joint index out of range: {}, where the skin has {}; export the model again", last,
             limit);
    }
  }
}

std::vector<uint32_t> jointParents(std::span<const uint32_t> joints,
                                   std::span<const uint32_t> node_parents) {
  std::unordered_map<uint32_t, uint32_t> joint_of;
  for (uint32_t i = 0; i < joints.size(); ++i) joint_of.try_emplace(joints[i], i);
  std::vector<uint32_t> parents;
  for (const uint32_t joint : joints) {
    uint32_t node = node_parents[joint];
    while (node != MB_NONE && !joint_of.contains(node)) node = node_parents[node];
    parents.push_back(node == MB_NONE ? MB_NONE : joint_of[node]);
  }
  return parents;
}

Matrix bindPlacement(const Skin& skin) {
  const Joint& root = *std::ranges::find(skin.joints, MB_NONE, &Joint::parent);
  const Matrix placement = toMatrix(toGlm(root.rest) * toGlm(root.inverse_bind));
  // Bind matrices are stored as floats, so they undo the joint only roughly.
  const auto is_close = [](double a, double b) { return std::abs(a - b) < 1e-5; };
  return std::ranges::equal(placement, kIdentity, is_close) ? kIdentity : placement;
}

}  // namespace meshbake::import
