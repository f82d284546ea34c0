#include "lod/motion.hpp"

#include <algorithm>
#include <map>

namespace meshbake::lod {
namespace {

/// The object's members have the same motion fields, each at its own offset.
std::vector<std::vector<const Field*>> motionFields(const Object& object, MbSemantic semantic) {
  std::vector<std::vector<const Field*>> fields;
  for (const Member& member : object.members) {
    std::vector<const Field*>& own = fields.emplace_back();
    for (const Field& field : member.layout.fields) {
      if (field.stored.semantic == semantic) own.push_back(&field);
    }
  }
  return fields;
}

void addMorphs(const GroupMesh& mesh, std::vector<Motion>& motions) {
  const auto fields = motionFields(*mesh.object, MB_MORPH_POSITION);
  for (size_t target = 0; target < fields[0].size(); ++target) {
    const float scale = mesh.space.scale * fields[0][target]->most_weight;
    Array<Float4> vectors(mesh.flags.size());
    bool varies = false;
    for (size_t point = 0; point < vectors.size(); ++point) {
      const uint32_t v = mesh.last_vertices[point];
      vectors[point] =
          load3(fields[mesh.vertex_members[v]][target]->decode(mesh.words(v)).data()) * scale;
      varies |= toVec(vectors[point]) != toVec(vectors[0]);
    }
    if (varies) motions.push_back({std::move(vectors), false});
  }
}

void addJoints(const GroupMesh& mesh, std::vector<Motion>& motions) {
  const Rig& rig = mesh.object->rig;
  const auto joints = motionFields(*mesh.object, MB_JOINTS);
  const auto weights = motionFields(*mesh.object, MB_WEIGHTS);
  const size_t count = mesh.flags.size();
  std::map<uint32_t, std::vector<float>> shares;  // Per joint and point, with the joints below.
  for (size_t point = 0; point < count; ++point) {
    const uint32_t v = mesh.last_vertices[point];
    const uint32_t member = mesh.vertex_members[v];
    for (size_t set = 0; set < std::min(joints[0].size(), weights[0].size()); ++set) {
      const auto joint = joints[member][set]->decode(mesh.words(v));
      const auto weight = weights[member][set]->decode(mesh.words(v));
      for (size_t k = 0; k < 4; ++k) {
        const auto index = static_cast<uint32_t>(joint[k]);
        if (weight[k] > 0 && index < rig.parents.size()) {
          shares.try_emplace(index, count).first->second[point] += weight[k];
        }
      }
    }
  }
  for (const auto& [joint, own] : std::map(shares)) {
    for (uint32_t up = rig.parents[joint]; up != MB_NONE; up = rig.parents[up]) {
      std::vector<float>& sum = shares.try_emplace(up, count).first->second;
      for (size_t point = 0; point < count; ++point) sum[point] += own[point];
    }
  }
  for (const auto& [joint, share] : shares) {
    if (std::ranges::min(share) >= 1) continue;
    const Float4 pivot = mesh.space.toGroup(rig.pivots[joint]);
    Array<Float4> vectors(count);
    for (size_t point = 0; point < count; ++point) {
      vectors[point] = (mesh.shape.points[point] - pivot) * share[point];
    }
    motions.push_back({std::move(vectors), true});
  }
}

}  // namespace

std::vector<Motion> findMotions(const GroupMesh& mesh) {
  std::vector<Motion> motions;
  if (!mesh.object->moves()) return motions;
  addMorphs(mesh, motions);
  addJoints(mesh, motions);
  return motions;
}

}  // namespace meshbake::lod
