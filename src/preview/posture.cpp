#include "preview/posture.hpp"

#include <algorithm>
#include <glm/gtc/quaternion.hpp>
#include <map>
#include <optional>

#include "base/matrix.hpp"

namespace meshbake::preview {
namespace {

/// For each joint of a skin, from mesh space to world space.
std::vector<glm::dmat4> skinMatrices(const Pack& pack, const MbSkin& skin, const Pose& pose) {
  const std::span joints = pack.joints(skin);
  const glm::dmat4 turn = glm::mat4_cast(glm::dquat(glm::dvec3(pose.bend)));
  // What the bends of a joint and of those above it do to world space. Parents may come later.
  std::vector<std::optional<glm::dmat4>> moves(joints.size());
  std::vector<glm::dmat4> matrices;
  std::vector<uint32_t> chain;
  for (uint32_t index = 0; index < joints.size(); ++index) {
    for (uint32_t up = index; up != MB_NONE && !moves[up]; up = joints[up].parent) {
      moves[up] = glm::dmat4(1);
      chain.push_back(up);
    }
    for (; !chain.empty(); chain.pop_back()) {
      const MbJoint& joint = joints[chain.back()];
      glm::dmat4& move = *moves[chain.back()];
      if (joint.parent != MB_NONE) move = *moves[joint.parent];
      const glm::dmat4 rest = toGlm(joint.rest);
      const bool bends =
          pose.joint ? *pose.joint == skin.first_joint + chain.back() : joint.parent != MB_NONE;
      if (bends && isInvertible(rest)) move *= rest * turn * inverse(rest);
    }
    matrices.push_back(*moves[index] * toGlm(joints[index].rest) *
                       toGlm(joints[index].inverse_bind));
  }
  return matrices;
}

/// Whether a matrix moves a mesh by more than the rounding of a file's matrices does.
bool movesMesh(const glm::dmat4& matrix, const MbMesh& mesh) {
  constexpr double kRounding = 1e-4;  // Of the mesh's size.
  const WideBox box{toVec(mesh.box_min), toVec(mesh.box_max)};
  for (int i = 0; i < 8; ++i) {
    const glm::dvec4 corner(box.corner(i), 1);
    if (distance(matrix * corner, corner) > kRounding * box.longestSide()) return true;
  }
  return false;
}

}  // namespace

Posture::Posture(const Pack& pack, const Pose& pose) {
  const MbInfo& info = pack.info();
  for (uint32_t i = 0; i < info.morph_target_count; ++i) {
    const float rest = info.morph_targets[i].weight;
    const float reach = std::max(1.0F, std::abs(rest));
    morph_weights_.push_back(
        i < pose.morph_weights.size() ? std::clamp(pose.morph_weights[i], -reach, reach) : rest);
  }
  if (info.skin_count == 0) return;

  first_joints_.assign(info.instance_count, MB_NONE);
  // The instances of a skin mostly have one matrix, and so share its joints.
  std::map<std::pair<uint32_t, std::array<double, 16>>, uint32_t> firsts;
  for (uint32_t i = 0; i < info.instance_count; ++i) {
    const MbInstance& instance = info.instances[i];
    if (instance.skin == MB_NONE) continue;
    const glm::dmat4 matrix = toGlm(instance.matrix);
    if (!isInvertible(matrix)) continue;
    const auto [first, is_new] = firsts.try_emplace({instance.skin, toMatrix(matrix)}, MB_NONE);
    if (is_new) {
      std::vector<glm::dmat4> matrices = skinMatrices(pack, info.skins[instance.skin], pose);
      const glm::dmat4 to_mesh = inverse(matrix);
      for (glm::dmat4& joint : matrices) joint = to_mesh * joint;
      const MbMesh& mesh = info.meshes[instance.mesh];
      if (std::ranges::none_of(matrices, [&](const auto& it) { return movesMesh(it, mesh); }))
        continue;
      first->second = static_cast<uint32_t>(joints_.size());
      for (const glm::dmat4& joint : matrices) {
        const glm::mat4 rows = transpose(joint);
        joints_.push_back({rows[0], rows[1], rows[2]});
      }
    }
    first_joints_[i] = first->second;
  }
}

}  // namespace meshbake::preview
