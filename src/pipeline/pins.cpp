#include "pipeline/pins.hpp"

#include "lod/regroup.hpp"
#include "quantize/contacts.hpp"

namespace meshbake {
namespace {

using PerMesh = std::vector<std::vector<uint64_t>>;

uint64_t pinKey(uint32_t scene_mesh, uint64_t position_hash) {
  return mixHash(position_hash, scene_mesh);
}

HashSet toSet(PerMesh positions) {
  for (uint32_t mesh = 0; mesh < positions.size(); ++mesh) {
    for (uint64_t& key : positions[mesh]) key = pinKey(mesh, key);
  }
  return HashSet(positions);
}

}  // namespace

Pins::Pins(const Scene& scene, const Survey& survey, const SceneObjects& objects,
           const Precision& precision, bool everywhere)
    : objects_(objects) {
  const bool repeats = scene.instances.size() > objects.places.size();
  const std::vector<Topology> topologies =
      repeats || everywhere ? findTopologies(scene, survey) : std::vector<Topology>();
  // Rounding closes a seam whose sides differ by noise, and it must then stay closed.
  const auto decode = [&](uint32_t mesh, glm::vec3 p) {
    return precision.decoded(p, precision.steps[mesh]);
  };
  PerMesh contacts = findContacts(scene, survey, objects.placements, precision.world_step, decode);
  if (repeats) {
    const PerMesh borders = findUnsearchedBorders(scene, survey, topologies);
    for (size_t m = 0; m < borders.size(); ++m)
      contacts[m].insert(contacts[m].end(), borders[m].begin(), borders[m].end());
  }
  contacts_ = toSet(std::move(contacts));

  std::vector<uint32_t> still(scene.instances.size());
  for (size_t i = 0; i < still.size(); ++i) still[i] = objects.still[objects.placements[i]] ? 1 : 0;
  PerMesh anchors = findContacts(scene, survey, still, precision.world_step, decode);
  for (size_t m = 0; m < anchors.size() && everywhere; ++m) {
    for (const BorderVertex& v : topologies[m].border)
      anchors[m].push_back(hashPosition(sourcePosition(scene.meshes[m], v.vertex)));
  }
  anchors_ = toSet(std::move(anchors));
}

lod::LevelPatch Pins::toLevel(MeshletPatch part, const MeshPlan& plan, float error) const {
  const auto [object, member] = objects_.places[part.mesh];
  lod::LevelPatch level = {object, std::move(part.patch), std::move(part.meshlets), {}, {}, {}};
  lod::widen(level.patch, objects_.objects[object], member);
  level.clusters.resize(level.meshlets.size(), {member});
  level.history.resize(level.patch.sources.size(), {error});
  for (size_t point = 0; point < level.history.size(); ++point) {
    const uint64_t key = pinKey(plan.source, hashPosition(level.patch.sources[point]));
    level.history[point].pin = anchors_.contains(key)    ? lod::Pin::kAnchor
                               : contacts_.contains(key) ? lod::Pin::kContact
                                                         : lod::Pin::kNone;
  }
  return level;
}

}  // namespace meshbake
