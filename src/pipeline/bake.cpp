// Runs the stages in order: what the whole scene decides, then each zone, then the file.

#include "pipeline/bake.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/attribute_names.hpp"
#include "lod/coarse.hpp"
#include "meshbake/threads.hpp"
#include "pack/pack_writer.hpp"
#include "pipeline/demand.hpp"
#include "pipeline/level_segments.hpp"
#include "pipeline/static_scene.hpp"
#include "pipeline/units.hpp"
#include "pipeline/zone_baker.hpp"
#include "quantize/exact.hpp"
#include "quantize/matrix_ids.hpp"
#include "settings/settings.hpp"

namespace meshbake {
namespace {

class ProgressMeter {
 public:
  ProgressMeter(const Progress& progress, uint64_t total) : progress_(progress), total_(total) {}

  void advance(uint64_t work) {
    if (!progress_) return;
    const std::scoped_lock lock(mutex_);
    done_ = std::min(done_ + work, total_);
    progress_(static_cast<double>(done_) / static_cast<double>(total_));
  }

 private:
  const Progress& progress_;
  const uint64_t total_;
  std::mutex mutex_;
  uint64_t done_ = 0;
};

std::vector<uint32_t> fittingUnits(const Scene& scene, const Survey& survey,
                                   const BakeOptions& options, uint64_t zone_weight) {
  std::vector<uint32_t> units = findUnits(scene, survey, options.lod, zone_weight);
  requireRoomForUnits(scene, units, options);
  return units;
}

class Baker {
 public:
  Baker(const BakeMethod& method, const Scene& scene, const BakeOptions& options,
        const Progress& progress)
      : scene_(scene),
        options_(options),
        survey_(surveyScene(scene, options, options.memory.bytes / 2)),
        units_(fittingUnits(scene, survey_, options, method.zone_weight)),
        zones_(scene, survey_, units_, method.zone_weight),
        matrix_ids_(findMatrixIds(scene)),
        precision_(choosePrecision(scene, survey_, matrix_ids_, options)),
        neighbours_(zones_, precision_.steps),
        meter_(progress, survey_.triangles * (options.lod ? kLodWork : 1)),
        plan_of_(scene.meshes.size(), MB_NONE),
        plan_{method.partitioner, options,
              precision_,         plans_,
              plan_of_,           [this](uint64_t triangles) { meter_.advance(triangles); }} {}

  BakeResult run(const PackOutput& output) {
    shareBudget();
    planMeshes();
    Pages pages = joinPages(options_.lod ? bakeLevels() : bakePlain());
    writePack(
        {scene_, matrix_ids_, plans_, std::move(pages), std::string(version()),
         describeOptions(options_), survey_.triangles, std::move(assembly_), std::move(shelf_)},
        options_, output);
    uint64_t placed = 0;
    for (const MeshSurvey& mesh : survey_.meshes) placed += mesh.triangles * mesh.instances;
    return {{}, survey_.collapsed, warnings(), placed};
  }

 private:
  /// With LOD a triangle is partitioned, simplified, and stands for one more above level 0.
  static constexpr uint64_t kLodWork = 3;
  static constexpr uint64_t kBytesPerThread = 5'000'000;  ///< For the chunk that it works on.
  static constexpr float kLeastMorphSteps = 4096;

  /// What is done stays in memory if it takes no more than a quarter of the budget.
  void shareBudget() {
    const BakeDemand demand = bakeDemand(scene_, options_);
    const uint64_t budget = options_.memory.bytes;
    if (zones_.size() > 1 && demand.waiting > budget / 4)
      shelf_ = std::make_unique<Shelf>(options_.memory);
    const uint64_t taken = demand.resident + threadCount() * kBytesPerThread +
                           (shelf_ ? 0 : demand.waiting) + (options_.lod ? lod::kCoarseBytes : 0);
    room_ = budget - std::min(budget, taken);
  }

  /// Calls search(room), with a shelf of its own, which gives its disk space back at once.
  template <class Search>
  void withRoom(const Search& search) {
    Shelf shelf(options_.memory);
    search(Room{room_, shelf_ ? &shelf : nullptr});
  }

  void chooseLayouts(const ScenePart& zone) {
    parallelFor(zone.meshCount(), [&](size_t m) {
      const float step = precision_.steps[zone.mesh_sources[m]];
      // The default grid suits the scene; a mesh that is small beside it keeps its morphs exact.
      const bool coarse = options_.position_step == 0 &&
                          zone.surveys[m].box.longestSide() < kLeastMorphSteps * step;
      plans_[plan_of_[zone.mesh_sources[m]]].layout =
          chooseLayout(zone.mesh(m), zone.surveys[m], options_, coarse ? 0 : step);
    });
  }

  void describeMesh(MeshPlan& plan) const {
    const MeshSurvey& survey = survey_.meshes[plan.source];
    const float step = precision_.steps[plan.source];
    // Rounding keeps order, so this holds every position.
    Box box = {snapToGrid(survey.box.low, step), snapToGrid(survey.box.high, step)};
    if (precision_.any_exact) box.add(survey.box);
    plan.record.flags = survey.flags | plan.layout.flags();
    plan.record.box_min = toFloat3(box.low);
    plan.record.box_max = toFloat3(box.high);
    plan.record.position_step = step;
    format::deriveGrids(plan.record);
  }

  void planMeshes() {
    for (uint32_t m = 0; m < scene_.meshes.size(); ++m) {
      if (survey_.meshes[m].triangles == 0) continue;
      plan_of_[m] = static_cast<uint32_t>(plans_.size());
      plans_.emplace_back().source = m;
    }
    withRoom([&](Room room) {
      std::optional<ExactSearch> exact;
      if (precision_.needs_search)
        exact.emplace(zones_, neighbours_, matrix_ids_, precision_, room);
      zones_.search([](size_t) { return true; }, room.bytes,
                    [&](size_t zone, const ScenePart& part) {
                      if (exact) exact->look(zone, part);
                      chooseLayouts(part);
                    });
      if (exact) exact->finish();
    });
    for (MeshPlan& plan : plans_) describeMesh(plan);
  }

  /// Returns per zone what bake(zone, its part, its baker) made.
  template <class Bake>
  std::vector<Pages> bakeZones(const Bake& bake) {
    std::vector<Pages> pages(zones_.size());
    zones_.forEach([&](size_t zone) { return zoneBytes(scene_, zones_[zone].meshes, options_); },
                   room_,
                   [&](size_t zone, const ScenePart& part) {
                     ZoneBaker baker(plan_, part);
                     pages[zone] = bake(zone, part, baker);
                     baker.finish(pages[zone]);
                     if (shelf_) shelveSegments(pages[zone], *shelf_);
                   });
    return pages;
  }

  std::vector<Pages> bakePlain() {
    return bakeZones([](size_t, const ScenePart&, ZoneBaker& baker) { return baker.makePages(); });
  }

  void assemble(SceneObjects& found, lod::Hierarchy& hierarchy) {
    assembly_ = addAssembly(scene_, survey_.triangles, precision_.world_step, options_, found,
                            plans_, hierarchy);
  }

  std::vector<Pages> bakeLevels() {
    SceneObjects found = findObjects(scene_, survey_, plans_, plan_of_, units_);
    std::optional<PinSearch> pins;
    withRoom([&](Room room) {
      pins.emplace(zones_, neighbours_, found, precision_, options_.lock_borders, room);
    });
    std::vector<lod::Hierarchy> coarse(zones_.size());
    std::vector<Pages> pages = bakeZones([&](size_t zone, const ScenePart& part, ZoneBaker& baker) {
      lod::Hierarchy hierarchy = baker.makeLevels(pins->find(zone, part), found);
      if (zones_.size() == 1) {
        assemble(found, hierarchy);
      } else {
        double triangles = 0;
        for (const MeshSurvey& mesh : part.surveys)
          triangles += static_cast<double>(mesh.triangles);
        coarse[zone] = lod::keepCoarse(hierarchy, found.objects,
                                       triangles / static_cast<double>(survey_.triangles));
      }
      return encodeLevels(std::move(hierarchy), found.objects, plans_, options_);
    });
    if (zones_.size() == 1) return pages;

    // The assembly is made from what the zones have left of their levels, and has pages of its own.
    lod::Hierarchy all;
    for (size_t zone = 0; zone < pages.size(); ++zone) {
      shiftGroups(pages[zone], static_cast<uint32_t>(all.groups.size()));
      lod::append(all, std::move(coarse[zone]));
    }
    const auto stored = std::ssize(all.patches);
    assemble(found, all);
    if (!assembly_) return pages;
    all.patches.erase(all.patches.begin(), all.patches.begin() + stored);
    Pages& own = pages.emplace_back(encodeLevels(std::move(all), found.objects, plans_, options_));
    if (options_.triangle_ids) findTriangleIds({}, own.segments);
    if (shelf_) shelveSegments(own, *shelf_);
    return pages;
  }

  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> found;
    for (const std::string& name : options_.attributes) {
      const auto has_it = [&](const MeshPlan& plan) {
        return std::ranges::any_of(plan.layout.fields, [&](const Field& f) {
          return namesAttribute(name, static_cast<MbSemantic>(f.stored.semantic), f.stored.index);
        });
      };
      if (namesAttribute(name, MB_POSITION, 0) || std::ranges::any_of(plans_, has_it)) continue;
      found.push_back(fmt::format("no mesh has the attribute '{}'", name));
    }
    return found;
  }

  const Scene& scene_;
  const BakeOptions& options_;
  const Survey survey_;
  const std::vector<uint32_t> units_;
  const Zones zones_;
  const std::vector<uint32_t> matrix_ids_;
  Precision precision_;
  const Neighbours neighbours_;
  ProgressMeter meter_;
  std::vector<MeshPlan> plans_;
  std::vector<uint32_t> plan_of_;  ///< Per mesh of the scene, or MB_NONE.
  const BakePlan plan_;
  uint64_t room_ = 0;             ///< For the zones that are worked on.
  std::unique_ptr<Shelf> shelf_;  ///< For the segments that are done, or null if they stay.
  std::optional<AssemblyContent> assembly_;
};

}  // namespace

PackOutput appendingTo(Array<uint8_t>& pack) {
  return [&pack](std::span<const uint8_t> piece, uint64_t pack_bytes) {
    pack.reserve(pack_bytes);
    pack.resize(pack.size() + piece.size());
    std::ranges::copy(piece, std::span(pack).last(piece.size()).begin());
  };
}

BakeResult bakeTo(const PackOutput& output, const Scene& scene, const BakeOptions& options,
                  const Progress& progress) {
  checkOptions(options);
  return Baker({}, scene, options, progress).run(output);
}

BakeResult bakeWith(const BakeMethod& method, const Scene& scene, const BakeOptions& options,
                    const Progress& progress) {
  checkOptions(options);
  Array<uint8_t> pack;
  BakeResult result = Baker(method, scene, options, progress).run(appendingTo(pack));
  result.pack = std::move(pack);
  return result;
}

BakeResult bake(const Scene& scene, const BakeOptions& options, const Progress& progress) {
  return bakeWith({}, scene, options, progress);
}

}  // namespace meshbake
