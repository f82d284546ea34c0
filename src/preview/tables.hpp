#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "preview/model.hpp"
#include "preview/posture.hpp"
#include "preview/settings.hpp"

namespace meshbake::preview {

/// The arrays behind a shared::World. They depend on a pose and on what is hidden, but on no
/// camera, so they stay on a GPU from frame to frame.
class Tables {
 public:
  /// The model must outlive them.
  Tables(const Model& model, const Pose& pose, std::span<const uint32_t> hidden);

  [[nodiscard]] std::span<const shared::Instance> instances() const { return instances_; }
  /// Of all instances of one copy, at every level.
  [[nodiscard]] uint32_t meshlets() const { return meshlets_; }
  [[nodiscard]] bool deforms() const { return !morphs_.empty() || !posture_.joints().empty(); }

  /// Points the tables of `world` at what place(std::span<const T>) gives: a const T*.
  template <class Place>
  void link(shared::World& world, const Place& place) const {
    const Hierarchy& hierarchy = model_.hierarchy();
    world.instances.at = place(instances());
    world.meshes.at = place(std::span(meshes_));
    world.steps.at = place(std::span(steps_));
    world.morphs.at = place(std::span(morphs_));
    world.joints.at = place(posture_.joints());
    world.materials.at = place(model_.materials().records());
    world.nodes.at = place(std::span(hierarchy.nodes));
    world.groups.at = place(std::span(hierarchy.groups));
    world.group_facts.at = place(std::span(hierarchy.group_facts));
    world.mesh_groups.at = place(std::span(hierarchy.mesh_groups));
  }

 private:
  void addMesh(uint32_t index);
  shared::Instance& addInstance(const MbInstance& instance);

  const Model& model_;
  Posture posture_;
  std::vector<shared::Instance> instances_;
  std::vector<shared::Mesh> meshes_;
  std::vector<float> steps_;
  std::vector<shared::Morph> morphs_;
  uint32_t meshlets_ = 0;
};

/// Sets all of `world` but its tables.
void aim(shared::World& world, const Model& model, const Settings& settings);

}  // namespace meshbake::preview
