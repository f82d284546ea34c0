#include "quantize/exact.hpp"

#include <algorithm>

#include "base/repeats.hpp"
#include "mesh/patch.hpp"
#include "quantize/matrix_ids.hpp"

namespace meshbake {
namespace {

/// A triangle of fewer steps keeps its vertices exact, since rounding could fold it over.
constexpr float kDetailSteps = 4;
/// So does a mesh of fewer, which is one so far from its origin that no finer grid can number it.
constexpr float kSmallMeshSteps = 64;

/// Per run, the positions of its triangles that the grid is too coarse for.
PositionLists findDetails(const ScenePart& part, std::span<const float> steps) {
  PositionLists details(part.runs.size());
  parallelFor(details.size(), [&](size_t i) {
    const TriangleRun& run = part.runs[i];
    const float step = steps[part.mesh_sources[run.mesh]];
    const bool small_mesh = part.surveys[run.mesh].box.longestSide() < kSmallMeshSteps * step;
    const float limit = small_mesh ? kInfinity : kDetailSteps * step;
    if (run.smallest >= limit) return;
    for (size_t t = run.begin; t < run.end; ++t) {
      const SourceTriangle triangle(part.mesh(run.mesh), t);
      if (triangle.box().longestSide() >= limit || triangle.collapsed()) continue;
      for (const Float4 p : {triangle.a, triangle.b, triangle.c}) {
        details[i].push_back(hashPosition(toVec(p)));
      }
    }
  });
  return details;
}

}  // namespace

ExactSearch::ExactSearch(const Zones& zones, const Neighbours& neighbours,
                         std::span<const uint32_t> matrix_ids, Precision& precision, Room room)
    : zones_(zones),
      precision_(precision),
      room_(room),
      grid_ids_(findGridIds(zones.scene, matrix_ids, precision.steps)),
      contacts_(zones, neighbours, grid_ids_, precision.contact_step),
      layers_(zones, neighbours, grid_ids_, precision.steps, room),
      outline_(zones, matrix_ids, precision.steps, room),
      found_(zones.size()) {}

void ExactSearch::look(size_t zone, const ScenePart& part) {
  if (layers_.gaveUp()) return;
  std::vector<Topology> topologies;
  std::optional<TriangleIndex> index;
  PositionLists contacts(part.meshCount()), details, outline;
  std::vector<uint64_t> layers;
  // Parts of a large mesh's topology take one thread, so the rest runs beside them.
  runTogether({[&] { topologies = findTopologies(part); },
               [&] { index.emplace(part, grid_ids_, precision_.steps); },
               [&] {
                 contacts_.within(part, contacts);
                 contacts_.claim(zone, part, room_.shelf);
               },
               [&] { details = findDetails(part, precision_.steps); }});
  runTogether({[&] { outline = outline_.within(zone, part, topologies); },
               [&] { layers = layers_.within(zone, part, topologies, *index); }});
  for (size_t m = 0; m < contacts.size(); ++m) {
    if (contacts_.skipsSome(part.surveys[m]))
      addBorderPositions(part.mesh(m), topologies[m].border, contacts[m]);
  }
  contacts.push_back(std::move(layers));
  for (PositionLists* found : {&contacts, &details, &outline}) keep(zone, std::move(*found));
}

void ExactSearch::keep(size_t zone, PositionLists found) {
  // Six triangles list a point, which is worth mending only where the lists add up.
  if (zones_.size() > 1) parallelFor(found.size(), [&](size_t i) { dropRepeats(found[i]); });
  for (std::vector<uint64_t>& list : found) {
    if (!list.empty()) found_[zone].push_back(std::move(list));
  }
}

void ExactSearch::finish() {
  keep(0, layers_.across());
  if (layers_.gaveUp()) {
    precision_.all_exact = precision_.any_exact = true;
    return;
  }
  keep(0, outline_.across());
  contacts_.join(room_.bytes);
  zones_.search([&](size_t zone) { return contacts_.meetsOthers(zone); }, room_.bytes,
                [&](size_t zone, const ScenePart& part) {
                  PositionLists found(part.meshCount());
                  contacts_.across(zone, part, found);
                  keep(zone, std::move(found));
                });
  const PositionLists all = flatten(std::move(found_));
  precision_.any_exact = !all.empty();
  precision_.exact = HashSet(all);
}

}  // namespace meshbake
