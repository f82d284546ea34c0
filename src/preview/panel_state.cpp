#include "preview/panel_state.hpp"

#include <fmt/format.h>

#include <map>

#include "base/matrix.hpp"
#include "base/printable.hpp"
#include "preview/rasterizer.hpp"

namespace meshbake::preview {
namespace {

std::vector<MorphSlider> morphSlidersOf(const Pack& pack) {
  std::vector<MorphSlider> sliders;
  std::map<std::string, size_t> places;
  for (const MbMesh& mesh : pack.meshes()) {
    for (uint32_t i = 0; i < mesh.morph_target_count; ++i) {
      const uint32_t target = mesh.first_morph_target + i;
      std::string name = pack.info().morph_targets[target].name;
      if (name.empty()) name = fmt::format("{} {}", mesh.name, i);
      const auto [place, is_new] = places.try_emplace(name, sliders.size());
      if (is_new) sliders.push_back({printable(name), {}});
      sliders[place->second].targets.push_back(target);
    }
  }
  return sliders;
}

}  // namespace

void describeModel(const Model& model, PanelState& state) {
  const Pack& pack = model.file().pack();
  const MbInfo& info = model.info();
  state.has_lod = model.hasLod();
  state.max_vertices = info.max_vertices;
  state.max_triangles = info.max_triangles;
  state.page_count = info.page_count;
  state.model_size = std::max(model.box().longestSide(), 1e-30);
  state.image_problems.clear();
  for (const std::string& it : model.materials().problems())
    state.image_problems.push_back(printable(it));

  state.tree = partTreeOf(pack, state.tree);
  state.settings.hidden = state.tree.hiddenInstances();

  Pose& pose = state.settings.pose;
  if (std::exchange(state.morphs, morphSlidersOf(pack)) != state.morphs) pose.morph_weights.clear();
  state.rest_weights.clear();
  for (const auto& it : std::span(info.morph_targets, info.morph_target_count))
    state.rest_weights.push_back(it.weight);
  std::vector<std::string> joints;
  for (const MbJoint& joint : std::span(info.joints, info.joint_count)) {
    joints.push_back(*joint.name == 0 ? fmt::format("Joint {}", joints.size())
                                      : printable(joint.name));
  }
  if (joints != state.joints) pose.joint.reset();
  state.joints = std::move(joints);
}

Selection describeSelection(const Model& model, const PickedMeshlet& picked,
                            const PanelState& state) {
  const MbInfo& info = model.info();
  const MbInstance& instance = *picked.placement.instance;
  const bool is_assembly = instance.mesh >= model.file().pack().sourceMeshes().size();
  Selection selection = {
      printable(instance.name),
      printable(info.meshes[instance.mesh].name),
      printable(info.materials[instance.material].name),
      is_assembly ? MB_NONE : state.tree.instance_parts[&instance - info.instances],
      picked.facts.id,
      picked.facts.level,
      picked.vertices,
      picked.triangles,
      picked.bounds};
  const Settings& settings = state.settings;
  const glm::dmat4 matrix = picked.placement.matrix();
  const MbBounds& bounds = picked.bounds;
  const auto along = [&](float radii) {
    const MbFloat3 point = mbAddScaled(bounds.center, bounds.axis, radii * bounds.radius);
    return settings.camera.project(matrix * glm::dvec4(toVec(point), 1), settings.size);
  };
  const double radius = bounds.radius * largestScale(matrix);
  const glm::dvec3 center = along(0);
  if (center.z > 2 * radius) {
    selection.center = center;
    selection.axis_tip = along(bounds.cutoff > 1 ? 0 : 1.5F);
    selection.radius = radius * focalLength(settings.size) / center.z;
  }
  return selection;
}

}  // namespace meshbake::preview
