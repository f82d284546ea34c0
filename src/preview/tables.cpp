#include "preview/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/matrix.hpp"
#include "meshbake/error.hpp"
#include "preview/look.hpp"

namespace meshbake::preview {
namespace {

/// 0 if the mesh has no such attribute.
uint32_t slotOf(std::span<const MbAttribute> attributes, MbSemantic semantic, uint32_t index = 0) {
  const auto found = std::ranges::find_if(attributes, [&](const MbAttribute& it) {
    return it.semantic == semantic && it.index == index;
  });
  return found == attributes.end() ? 0 : found - attributes.begin();
}

shading::Affine affineOf(const glm::dmat3& linear, glm::vec3 translation) {
  const glm::mat3 rows = transpose(linear);
  return {{rows[0], translation.x}, {rows[1], translation.y}, {rows[2], translation.z}};
}

void setMatrix(shared::Instance& instance, const glm::dmat4& matrix) {
  const glm::dmat3 linear(matrix);
  const glm::vec3 translation(matrix[3]);
  instance.to_world = affineOf(linear, translation);
  instance.translation_rest = glm::dvec3(matrix[3]) - glm::dvec3(translation);

  constexpr double kTiny = 1e-30;  // It and its inverse are floats, with room for products.
  const glm::dvec3 scales(length(linear[0]), length(linear[1]), length(linear[2]));
  const double largest = std::max({scales.x, scales.y, scales.z, kTiny});
  instance.largest_scale = static_cast<float>(largest);
  const glm::dmat3 undo(inverseOrNan(matrix));
  if (!(length(undo[0]) + length(undo[1]) + length(undo[2]) < 1 / kTiny)) return;
  instance.to_mesh = affineOf(undo, glm::vec3(0));
  instance.evenness = static_cast<float>(std::min({scales.x, scales.y, scales.z}) / largest);
}

MbSphere bentSphere(const MbInfo& info, const MbMesh& mesh,
                    std::span<const shading::Affine> joints) {
  std::optional<MbSphere> all;
  const auto add = [&](const shading::Affine& joint, MbFloat3 low, MbFloat3 high) {
    const auto row = [](glm::vec4 it) { return mbFloat4(it.x, it.y, it.z, it.w); };
    const auto [center, radius] = sphereAround(low, high);
    const MbSphere moved = mbPoseSphere(center, radius, row(joint.x), row(joint.y), row(joint.z));
    all = mbMergeSpheres(all.value_or(moved), moved);
  };
  for (const MbJointBounds& it :
       std::span(info.joint_bounds + mesh.first_joint_bounds, mesh.joint_bounds_count)) {
    add(joints[it.joint], it.box_min, it.box_max);
  }
  if (!all && (mesh.flags & MB_MESH_MORPHED) == 0) {  // A pack of format 1.0.
    for (const shading::Affine& joint : joints) add(joint, mesh.box_min, mesh.box_max);
  }
  if (!all) return kEverywhere;
  constexpr float kRounding = 1e-4F;  // Of the sum of a vertex's weights, which scales its place.
  all->radius += kRounding * (all->radius + length(glm::vec3(toVec(all->center))));
  return *all;
}

shared::Lens lensOf(const Model& model, const Camera& camera, Size size) {
  glm::dvec3 eye = camera.eye();
  glm::dvec2 copy(0);
  if (model.spacing() > 0) {
    const glm::dvec3 place = (eye - model.box().low) / double{model.spacing()};
    copy = clamp(floor(glm::dvec2(place.x, place.z)), 0.0, model.columns() - 1.0);
    eye -= glm::dvec3(copy.x, 0, copy.y) * double{model.spacing()};
  }
  const glm::vec3 rounded(eye);
  return {.axes = affineOf(transpose(camera.axes()), rounded),
          .eye_rest = eye - glm::dvec3(rounded),
          .near_distance = static_cast<float>(camera.nearDistance()),
          .copy = copy,
          .scale = 2 * focalLength(size) / glm::dvec2(size.width, -1.0 * size.height)};
}

}  // namespace

Tables::Tables(const Model& model, const Pose& pose, std::span<const uint32_t> hidden)
    : model_(model), posture_(model.file().pack(), pose) {
  const MbInfo& info = model.info();
  for (uint32_t i = 0; i < info.mesh_count; ++i) addMesh(i);

  const bool uses_assembly = hidden.empty() && info.assembly_instance_count > 0;
  instances_.reserve(model.placementsPerCopy());
  for (const MbInstance& instance : model.file().pack().assemblyInstances()) {
    addInstance(instance).flags |= uses_assembly ? 0 : shared::kHidden;
  }
  for (uint32_t i = 0; i < info.instance_count; ++i) {
    const MbInstance& instance = info.instances[i];
    shared::Instance& record = addInstance(instance);
    if (uses_assembly && instance.cell != MB_NONE) record.cell = info.cells[instance.cell].group;
    if (std::ranges::binary_search(hidden, i)) record.flags |= shared::kHidden;
    record.first_joint = posture_.firstJoint(i);
    if (record.first_joint != MB_NONE && meshes_[instance.mesh].skin_slots_0 != 0) {
      record.flags |= shared::kBent;
      const uint32_t joint_count = info.skins[instance.skin].joint_count;
      record.bent = bentSphere(info, info.meshes[instance.mesh],
                               posture_.joints().subspan(record.first_joint, joint_count));
    }
  }
}

void Tables::addMesh(uint32_t index) {
  const MbMesh& mesh = model_.info().meshes[index];
  const std::span attributes = model_.file().pack().attributes(mesh);
  const Hierarchy::Tree& tree = model_.hierarchy().trees[index];
  const auto skin_slots = [&](uint32_t set) {
    return slotOf(attributes, MB_JOINTS, set) | slotOf(attributes, MB_WEIGHTS, set) << 16;
  };
  shared::Mesh record = {.cull_origin = mesh.cull_origin,
                         .cull_scale = mesh.cull_scale,
                         .position_step = mesh.position_step,
                         .first_step = static_cast<uint32_t>(steps_.size()),
                         .normal_slot = slotOf(attributes, MB_NORMAL),
                         .tangent_slot = slotOf(attributes, MB_TANGENT),
                         .color_slot = slotOf(attributes, MB_COLOR),
                         .skin_slots_0 = skin_slots(0),
                         .skin_slots_1 = skin_slots(1),
                         .first_morph = static_cast<uint32_t>(morphs_.size()),
                         .root_node = tree.root_node,
                         .first_group = tree.first_group,
                         .group_count = tree.group_count};
  for (const MbAttribute& attribute : attributes) {
    steps_.push_back(attribute.semantic == MB_MORPH_POSITION ? mesh.position_step : attribute.step);
  }
  for (uint32_t i = 0; i < mesh.morph_target_count; ++i) {
    const float weight = posture_.morphWeights()[mesh.first_morph_target + i];
    if (weight == 0) continue;
    morphs_.push_back({slotOf(attributes, MB_MORPH_POSITION, i),
                       slotOf(attributes, MB_MORPH_NORMAL, i),
                       slotOf(attributes, MB_MORPH_TANGENT, i), weight});
    record.morph_count += 1;
  }
  meshes_.push_back(record);
}

shared::Instance& Tables::addInstance(const MbInstance& instance) {
  const MbInfo& info = model_.info();
  const std::span attributes = model_.file().pack().attributes(info.meshes[instance.mesh]);
  const auto& uv_sets = model_.materials().records()[instance.material].uv_sets;
  shared::Instance record = {.mesh = instance.mesh,
                             .material = instance.material,
                             .cell = MB_NONE,
                             .first_number = meshlets_,
                             .uv_slots = slotOf(attributes, MB_UV, uv_sets[0]) |
                                         slotOf(attributes, MB_UV, uv_sets[1]) << 16};
  setMatrix(record, toGlm(instance.matrix));
  if ((instance.flags & MB_INSTANCE_HIDDEN) != 0) record.flags |= shared::kHidden;
  if ((instance.flags & MB_INSTANCE_MIRRORED) != 0)
    record.flags |= shared::kMirrored | shared::kClockwise;
  if (info.materials[instance.material].double_sided != 0) {
    record.flags = (record.flags & ~shared::kClockwise) | shared::kDoubleSided;
  }

  const uint32_t meshlets = model_.hierarchy().trees[instance.mesh].meshlets;
  if (meshlets > UINT32_MAX - meshlets_) {
    throw Error(ErrorKind::kUsage, fmt::format("{}: its instances have more than {} meshlets",
                                               model_.file().name(), UINT32_MAX));
  }
  meshlets_ += meshlets;
  return instances_.emplace_back(record);
}

void aim(shared::World& world, const Model& model, const Settings& settings) {
  const Culling& culling = settings.culling;
  world.look = lookOf(settings);
  world.draw = lensOf(model, settings.camera, settings.size);
  world.cull = lensOf(model, settings.frozen.value_or(settings.camera), settings.size);
  world.culling = (culling.frustum ? shared::kCullFrustum : 0) |
                  (culling.cone ? shared::kCullCone : 0) |
                  (culling.triangles ? shared::kCullTriangles : 0);
  world.max_triangles = model.info().max_triangles;
  world.threshold = settings.forced_error ? 0 : settings.pixel_error / world.look.focal_length;
  world.forced_error = static_cast<float>(settings.forced_error.value_or(-1));
  world.instance_count = model.placementsPerCopy();
  world.columns = model.columns();
  world.spacing = model.spacing();
  world.has_lod = model.hasLod() ? 1 : 0;
}

}  // namespace meshbake::preview
