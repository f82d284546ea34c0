#include "pipeline/pins.hpp"

#include "lod/regroup.hpp"
#include "quantize/topology.hpp"

namespace meshbake {
namespace {

uint64_t pinKey(uint32_t scene_mesh, uint64_t position_hash) {
  return mixHash(position_hash, scene_mesh);
}

HashSet toSet(const ScenePart& zone, PositionLists positions) {
  for (size_t m = 0; m < positions.size(); ++m) {
    for (uint64_t& key : positions[m]) key = pinKey(zone.mesh_sources[m], key);
  }
  return HashSet(positions);
}

/// Rounding closes a seam whose sides differ by noise, and it must then stay closed.
Rounding asDecoded(const Precision& precision) {
  return [&](uint32_t mesh, glm::vec3 p) { return precision.decoded(p, precision.steps[mesh]); };
}

/// Per instance, 1 if it never moves. A single instance gets 0, since owners stay below the count.
std::vector<uint32_t> stillOwners(const SceneObjects& objects) {
  std::vector<uint32_t> still(objects.placements.size());
  for (size_t i = 0; i < still.size() && still.size() > 1; ++i)
    still[i] = objects.still[objects.placements[i]] ? 1 : 0;
  return still;
}

}  // namespace

PinSearch::PinSearch(const Zones& zones, const Neighbours& neighbours, const SceneObjects& objects,
                     const Precision& precision, bool everywhere, Room room)
    : contacts_(zones, neighbours, objects.placements, precision.world_step, asDecoded(precision)),
      anchors_(zones, neighbours, stillOwners(objects), precision.world_step, asDecoded(precision)),
      everywhere_(everywhere) {
  zones.search([&](size_t zone) { return contacts_.reachesOut(zone) || anchors_.reachesOut(zone); },
               room.bytes,
               [&](size_t zone, const ScenePart& part) {
                 contacts_.claim(zone, part, room.shelf);
                 anchors_.claim(zone, part, room.shelf);
               });
  contacts_.join(room.bytes);
  anchors_.join(room.bytes);
}

Pins PinSearch::find(size_t zone, const ScenePart& part) const {
  const auto search = [&](const ContactSearch& contacts) {
    PositionLists found(part.meshCount());
    contacts.within(part, found);
    contacts.across(zone, part, found);
    return found;
  };
  PositionLists contacts = search(contacts_);
  PositionLists anchors = search(anchors_);
  parallelFor(part.meshCount(), [&](size_t m) {
    if (!everywhere_ && !contacts_.skipsSome(part.surveys[m])) return;
    addBorderPositions(part.mesh(m), findOpenBorder(part.mesh(m)),
                       (everywhere_ ? anchors : contacts)[m]);
  });
  return {part, std::move(contacts), std::move(anchors)};
}

Pins::Pins(const ScenePart& zone, PositionLists contacts, PositionLists anchors)
    : contacts_(toSet(zone, std::move(contacts))), anchors_(toSet(zone, std::move(anchors))) {}

lod::LevelPatch Pins::toLevel(MeshletPatch part, const SceneObjects& objects, const MeshPlan& plan,
                              float error) const {
  const auto [object, member] = objects.places[part.mesh];
  lod::LevelPatch level = {object, std::move(part.patch), std::move(part.meshlets), {}, {}, {}};
  lod::widen(level.patch, objects.objects[object], member);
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
