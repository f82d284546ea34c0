// Each zone is searched on its own. The probes that come near to other zones then visit those, and
// where one finds a layer, the instances of both sides are loaded and searched together. That sends
// out further probes, until none finds anything.

#include "quantize/layers.hpp"

#include <algorithm>
#include <map>

#include "base/parallel.hpp"
#include "base/repeats.hpp"
#include "quantize/probes.hpp"

namespace meshbake {
namespace {

// The search's allowance comes to about the time of the rest of a bake, which only piles and fans
// of thousands of triangles, and large models that are layers all over, use up. The search between
// zones has as much again.
constexpr uint64_t kBaseWork = uint64_t{1} << 25;
constexpr uint64_t kWorkPerTriangle = 64;
constexpr uint64_t kWorkPerInstance = 2048;
/// Loading and indexing a part count as this share of its allowance.
constexpr uint64_t kLoadsPerAllowance = 32;

constexpr size_t kVisitorsPerTask = 512;

uint64_t keyOf(const Probe& probe) {
  return (uint64_t{probe.at.instance} << 32 | probe.at.triangle) << 1 | (probe.whole ? 1 : 0);
}

}  // namespace

LayerSearch::LayerSearch(const Zones& zones, const Neighbours& neighbours,
                         std::span<const uint32_t> grid_ids, std::span<const float> steps,
                         Room room)
    : zones_(zones),
      neighbours_(neighbours),
      grid_ids_(grid_ids),
      steps_(steps),
      room_(room),
      work_{kBaseWork + kWorkPerTriangle * zones.survey.triangles +
            kWorkPerInstance * zones.scene.instances.size()},
      outboxes_(zones.size()) {}

std::vector<uint64_t> LayerSearch::within(size_t zone, const ScenePart& part,
                                          std::span<const Topology> topologies,
                                          const TriangleIndex& index) {
  std::vector<Probe> probes =
      chooseProbes(part, zones_.survey, index, topologies, part.perMesh(steps_));
  send(part, probes, true, outboxes_[zone]);
  LayerSpread spread = spreadLayers(part, index, grid_ids_, steps_, std::move(probes), work_);
  send(part, spread.further, false, outboxes_[zone]);
  return std::move(spread.exact);
}

void LayerSearch::send(const ScenePart& part, std::span<const Probe> probes, bool are_first,
                       Outbox& outbox) {
  if (zones_.size() == 1) return;
  const auto in_scene = [&](Probe probe) {
    probe.at.instance = part.instance_sources[probe.at.instance];
    return probe;
  };
  struct Targets {
    std::vector<uint32_t> instances, probes;
  };
  std::map<uint32_t, Targets> by_zone;
  std::vector<bool> listed(zones_.scene.instances.size());
  for (uint32_t i = 0; i < probes.size() && !work_.isSpent(); ++i) {
    const Probe probe = in_scene(probes[i]);
    const Facet facet(part, probes[i].at);
    if (facet.normal == glm::dvec3(0) || std::ranges::binary_search(sent_, keyOf(probe))) continue;
    const WideBox box = probedBox(facet, probe.whole);
    const double reach = neighbours_.reachOf(probe.at.instance);
    uint64_t work = 0;
    bool leaves = false;
    neighbours_.search({box.low - reach, box.high + reach}, work, [&](uint32_t other, const auto&) {
      if (part.find(other) != MB_NONE) return true;
      Targets& targets = by_zone[zones_.ofInstance(other)];
      if (!listed[other]) targets.instances.push_back(other);
      if (targets.probes.empty() || targets.probes.back() != i) targets.probes.push_back(i);
      listed[other] = leaves = true;
      return true;
    });
    work_.done += work;
    if (leaves && !are_first) outbox.keys.push_back(keyOf(probe));
  }
  for (auto& [zone, targets] : by_zone) {
    Array<Visitor> visitors;
    visitors.reserve(targets.probes.size());
    for (const uint32_t i : targets.probes)
      visitors.push_back({in_scene(probes[i]), Facet(part, probes[i].at).sources});
    std::ranges::sort(targets.instances);
    outbox.errands.push_back(
        {zone, std::move(targets.instances), {std::move(visitors), room_.shelf}});
  }
}

ScenePart LayerSearch::load(std::vector<uint32_t> instances) {
  ScenePart part(zones_.scene, zones_.survey, std::move(instances));
  uint64_t allowance = kWorkPerInstance * part.instances.size();
  for (const MeshSurvey& mesh : part.surveys) allowance += kWorkPerTriangle * mesh.triangles;
  work_.done += allowance / kLoadsPerAllowance;
  return part;
}

/// Whether a search that had both triangles would go on from the one to the other.
bool LayerSearch::meets(const Visitor& visitor, const Facet& ours, const ScenePart& part,
                        TriangleIndex::Near near) const {
  const Probe& probe = visitor.probe;
  if (near.beside && !probe.in_layer) return false;
  const uint32_t other = part.instance_sources[near.triangle.instance];
  const Facet theirs(part, near.triangle);
  if (grid_ids_[probe.at.instance] == grid_ids_[other] &&
      std::ranges::find_first_of(ours.sources, theirs.sources) != ours.sources.end()) {
    if (probe.in_layer) return true;
    if (!probe.whole && !probe.at_rim) return false;
  }
  const auto step_of = [&](uint32_t i) { return steps_[zones_.scene.instances[i].mesh]; };
  return !near.beside && areParallel(ours, theirs) &&
         judgeLayers(ours, step_of(probe.at.instance), theirs, step_of(other)) != Layering::kNone;
}

std::vector<LayerSearch::Hit> LayerSearch::runErrands(std::span<Errand> errands,
                                                      std::vector<uint32_t> instances) {
  const ScenePart part = load(std::move(instances));
  const TriangleIndex index(part, grid_ids_, steps_);
  std::vector<std::vector<Hit>> hits;
  for (Errand& errand : errands) {
    const Array<Visitor> visitors = errand.visitors.take();
    const size_t first = hits.size();
    hits.resize(first + divideUp(visitors.size(), kVisitorsPerTask));
    parallelBlocks(visitors.size(), kVisitorsPerTask, [&](size_t begin, size_t end) {
      std::vector<Hit>& found = hits[first + begin / kVisitorsPerTask];
      TriangleIndex::Finds finds;
      for (size_t i = begin; i < end && !work_.isSpent(); ++i) {
        const Probe& probe = visitors[i].probe;
        const Facet ours(zones_.scene.instances[probe.at.instance].matrix, visitors[i].corners);
        work_.done += index.searchFrom(ours, probe.whole, neighbours_.reachOf(probe.at.instance),
                                       work_.allowance, finds);
        uint32_t last = MB_NONE;
        for (const TriangleIndex::Near& near : finds.near) {
          const uint32_t other = part.instance_sources[near.triangle.instance];
          if (other != last && std::ranges::binary_search(errand.instances, other) &&
              meets(visitors[i], ours, part, near)) {
            found.push_back({probe, last = other});
          }
        }
      }
    });
  }
  return flatten(std::move(hits));
}

/// Empties the outboxes.
std::vector<LayerSearch::Meeting> LayerSearch::findMeetings() {
  std::vector<std::vector<Errand>> errands(zones_.size());
  std::vector<std::vector<uint32_t>> instances(zones_.size());
  for (Outbox& outbox : std::exchange(outboxes_, {})) {
    sent_.insert(sent_.end(), outbox.keys.begin(), outbox.keys.end());
    for (Errand& errand : outbox.errands) {
      std::ranges::copy(errand.instances, std::back_inserter(instances[errand.zone]));
      errands[errand.zone].push_back(std::move(errand));
    }
  }
  dropRepeats(sent_);
  std::vector<uint64_t> needs;
  for (std::vector<uint32_t>& some : instances) {
    dropRepeats(some);
    needs.push_back(zones_.searchBytes(some));
  }
  std::vector<std::vector<Hit>> hits(zones_.size());
  parallelWithin(needs, room_.bytes, [&](size_t zone) {
    if (!errands[zone].empty() && !work_.isSpent())
      hits[zone] = runErrands(errands[zone], std::move(instances[zone]));
  });

  std::map<std::pair<uint32_t, uint32_t>, Meeting> by_zones;
  for (const auto& [probe, other] : flatten(std::move(hits))) {
    Meeting& meeting =
        by_zones[std::minmax({zones_.ofInstance(probe.at.instance), zones_.ofInstance(other)})];
    meeting.instances.insert(meeting.instances.end(), {probe.at.instance, other});
    meeting.probes.push_back(probe);
  }
  std::vector<Meeting> meetings;
  for (auto& [zones, meeting] : by_zones) {
    dropRepeats(meeting.instances);
    meetings.push_back(std::move(meeting));
  }
  return meetings;
}

PositionLists LayerSearch::across() {
  PositionLists exact;
  if (zones_.size() == 1 || gaveUp()) return exact;
  work_.done = 0;
  for (std::vector<Meeting> meetings; !(meetings = findMeetings()).empty() && !gaveUp();) {
    std::vector<uint64_t> needs;
    needs.reserve(meetings.size());
    for (const Meeting& meeting : meetings) needs.push_back(zones_.searchBytes(meeting.instances));
    outboxes_.resize(meetings.size());
    const size_t first = exact.size();
    exact.resize(first + meetings.size());
    parallelWithin(needs, room_.bytes, [&](size_t m) {
      if (gaveUp()) return;
      Meeting& meeting = meetings[m];
      const ScenePart part = load(std::move(meeting.instances));
      for (Probe& probe : meeting.probes) probe.at.instance = part.find(probe.at.instance);
      LayerSpread spread = spreadLayers(part, TriangleIndex(part, grid_ids_, steps_), grid_ids_,
                                        steps_, std::move(meeting.probes), work_);
      send(part, spread.further, false, outboxes_[m]);
      dropRepeats(spread.exact);
      exact[first + m] = std::move(spread.exact);
    });
  }
  return exact;
}

}  // namespace meshbake
