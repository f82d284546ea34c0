#include "pipeline/objects.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/matrix.hpp"
#include "pipeline/units.hpp"

namespace meshbake {
namespace {

uint64_t motionSignature(const VertexLayout& layout) {
  uint64_t hash = layout.flags();
  for (const Field& f : layout.fields) {
    if (lod::isMotion(f)) hash = scatter(hash + hashField(f));
  }
  return hash;
}

lod::Rig rigOf(const Skin& skin) {
  lod::Rig rig;
  for (const Joint& joint : skin.joints) {
    const glm::dvec3 pivot = glm::inverse(toGlm(joint.inverse_bind))[3];
    rig.parents.push_back(joint.parent);
    rig.pivots.emplace_back(lengthSquared(pivot) < 1e36 ? pivot : glm::dvec3(0));
  }
  return rig;
}

std::vector<bool> findStill(const Scene& scene, const SceneObjects& found) {
  std::vector<bool> restless(scene.nodes.size());
  for (size_t n = 0; n < restless.size(); ++n) {
    const Node& node = scene.nodes[n];
    restless[n] = node.hidden || node.animated || (node.parent != MB_NONE && restless[node.parent]);
  }
  std::vector<bool> still(scene.instances.size(), true);
  for (size_t i = 0; i < still.size(); ++i) {
    const Instance& instance = scene.instances[i];
    const uint32_t m = found.plan_of[instance.mesh];
    const glm::dmat4 matrix = toGlm(instance.matrix);
    if (m == MB_NONE || found.objects[found.places[m].object].moves() || !instance.custom.empty() ||
        (instance.node != MB_NONE && restless[instance.node]) || !isInvertible(matrix) ||
        !std::isnormal(glm::determinant(glm::mat3(matrix)))) {
      still[found.placements[i]] = false;
    }
  }
  return still;
}

}  // namespace

uint64_t hashField(const Field& f) {
  return scatter(scatter(scatter(f.stored.semantic) + f.stored.index) +
                 std::bit_cast<uint32_t>(f.step));
}

bool isOpaque(const Material& material) {
  return material.alpha_mode == MB_ALPHA_OPAQUE &&
         material.extensions.find("transmission\"") == std::string::npos;
}

SceneObjects findObjects(const Scene& scene, const Survey& survey, std::span<const MeshPlan> plans,
                         std::span<const uint32_t> plan_of, std::span<const uint32_t> units) {
  SceneObjects out = {{}, {}, plan_of, firstOfNodes(scene), {}, {}};
  std::unordered_map<uint64_t, uint32_t> known;
  for (uint32_t m = 0; m < plans.size(); ++m) {
    const MeshPlan& plan = plans[m];
    const auto [entry, fresh] = known.try_emplace(
        scatter(units[plan.source]) + motionSignature(plan.layout), out.objects.size());
    lod::Object& object = fresh ? out.objects.emplace_back() : out.objects[entry->second];
    out.places.push_back({entry->second, static_cast<uint32_t>(object.members.size())});
    object.members.push_back({m, plan.record.flags, plan.layout});
    object.box.add({toVec(plan.record.box_min), toVec(plan.record.box_max)});
    object.step = std::max(object.step, plan.record.position_step);
    object.scale = static_cast<float>(survey.meshes[plan.source].scale);
  }
  const auto member_of = [&](uint32_t m) -> lod::Member& {
    return out.objects[out.places[m].object].members[out.places[m].member];
  };

  // A node whose meshes are not all one object has a placement for each.
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> others;
  const std::vector<uint32_t> nodes = out.placements;
  const auto object_of = [&](uint32_t i) {
    const uint32_t m = out.plan_of[scene.instances[i].mesh];
    return m == MB_NONE ? MB_NONE : out.places[m].object;
  };
  std::vector<uint32_t> uses(out.objects.size());
  out.matrices.resize(uses.size());
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    const Instance& instance = scene.instances[i];
    if (object_of(i) != object_of(nodes[i]))
      out.placements[i] = others.try_emplace({nodes[i], object_of(i)}, i).first->second;
    if (object_of(i) == MB_NONE) continue;
    if (out.placements[i] == i && uses[object_of(i)]++ == 0)
      out.matrices[object_of(i)] = toGlm(instance.matrix);
    // The last few triangles of an object count once for each use.
    constexpr uint32_t kManyUses = 16;
    if (uses[object_of(i)] == kManyUses) out.objects[object_of(i)].root_triangles = 4;
    const Material& material = scene.materials[instance.material];
    lod::Member& member = member_of(out.plan_of[instance.mesh]);
    member.opaque &= isOpaque(material);
    member.two_sided &= material.double_sided;
    lod::Rig& rig = out.objects[object_of(i)].rig;
    if (instance.skin != MB_NONE && rig.parents.empty()) rig = rigOf(scene.skins[instance.skin]);
  }
  out.still = findStill(scene, out);
  return out;
}

}  // namespace meshbake
