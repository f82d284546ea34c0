// Runs the stages in order. A chunk goes through all of them on one thread while it is in cache.

#include "pipeline/bake.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "base/attribute_names.hpp"
#include "base/parallel.hpp"
#include "cull/bounds.hpp"
#include "lod/levels.hpp"
#include "lod/shells.hpp"
#include "lod/stretch.hpp"
#include "order/vertex_cache.hpp"
#include "pack/pack_writer.hpp"
#include "pack/triangle_ids.hpp"
#include "pipeline/level_segments.hpp"
#include "pipeline/pins.hpp"
#include "pipeline/static_scene.hpp"
#include "quantize/contacts.hpp"
#include "quantize/weld.hpp"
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

class Baker {
 public:
  Baker(Partitioner partitioner, const Scene& scene, const BakeOptions& options,
        const Progress& progress)
      : partitioner_(partitioner),
        scene_(scene),
        options_(options),
        survey_(surveyScene(scene, options.attributes)),
        matrix_ids_(findMatrixIds(scene)),
        precision_(choosePrecision(scene, survey_, matrix_ids_, options)),
        meter_(progress, survey_.triangles * (options.lod ? kLodWork : 1)) {}

  BakeResult run() {
    planMeshes();
    Pages pages = options_.lod ? bakeLevels() : fillsSlots(options_) ? bakeSlots() : bakeChunks();
    chunks_ = {};
    if (options_.triangle_ids)
      findTriangleIds(std::exchange(source_triangles_, {}), pages.segments);
    for (const Task& task : tasks_) {
      float& error = plans_[task.mesh].record.position_error;
      error = std::max(error, mbFloatFromBits(upperHalfAbove(task.position_error) << 16));
    }
    MemorySink sink;
    writePack({scene_, matrix_ids_, plans_, std::move(pages), std::string(version()),
               describeOptions(options_), survey_.triangles, std::move(assembly_)},
              options_, sink);
    uint64_t placed = 0;
    for (const Instance& instance : scene_.instances)
      placed += survey_.meshes[instance.mesh].triangles;
    return {sink.take(), survey_.collapsed, warnings(), placed};
  }

 private:
  /// With LOD a triangle is partitioned, simplified, and stands for one more above level 0.
  static constexpr uint64_t kLodWork = 3;
  static constexpr float kLeastMorphSteps = 4096;

  struct Task {
    uint32_t mesh, chunk;
    double position_error = 0;
  };

  void planMesh(MeshPlan& plan, VertexQuantizer& quantizer, Chunks& chunks) const {
    const Mesh& mesh = scene_.meshes[plan.source];
    const MeshSurvey& survey = survey_.meshes[plan.source];
    const float step = precision_.steps[plan.source];
    // The default grid suits the scene; a mesh that is small beside it keeps its morphs exact.
    const bool coarse =
        options_.position_step == 0 && survey.box.longestSide() < kLeastMorphSteps * step;
    quantizer = VertexQuantizer(mesh, survey, options_,
                                chooseLayout(mesh, survey, options_, coarse ? 0 : step));
    plan.layout = quantizer.layout();
    // Rounding keeps order, so this holds every position.
    Box box = {snapToGrid(survey.box.low, step), snapToGrid(survey.box.high, step)};
    if (precision_.any_exact) box.add(survey.box);
    plan.record.flags = survey.flags | plan.layout.flags();
    plan.record.box_min = toFloat3(box.low);
    plan.record.box_max = toFloat3(box.high);
    plan.record.position_step = step;
    format::deriveGrids(plan.record);
    chunks = cutIntoChunks(mesh, options_.keep_order && options_.strategy == Strategy::kScan);
  }

  void planMeshes() {
    for (uint32_t m = 0; m < scene_.meshes.size(); ++m) {
      if (survey_.meshes[m].triangles > 0) plans_.emplace_back().source = m;
    }
    quantizers_.resize(plans_.size());
    chunks_.resize(plans_.size());
    parallelFor(plans_.size(), [&](size_t m) { planMesh(plans_[m], quantizers_[m], chunks_[m]); });
    for (uint32_t m = 0; m < plans_.size(); ++m) {
      for (uint32_t c = 0; c < chunks_[m].size(); ++c) tasks_.push_back({m, c});
    }
    if (options_.triangle_ids) source_triangles_.resize(tasks_.size());
  }

  /// Calls body(task's index, its part), largest first so that the cores finish together.
  template <class Body>
  void forEachPart(const Body& body) {
    std::vector<uint32_t> order(tasks_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) {
      const std::vector<size_t>& starts = chunks_[tasks_[i].mesh].starts;
      return std::bit_width(starts[tasks_[i].chunk + 1] - starts[tasks_[i].chunk]);
    });
    parallelFor(order.size(), [&](size_t i) { body(order[i], makePart(tasks_[order[i]])); });
  }

  MeshletPatch makePart(Task& task) {
    const MeshPlan& plan = plans_[task.mesh];
    const Mesh& mesh = scene_.meshes[plan.source];
    WeldedChunk welded = weldChunk(mesh, chunks_[task.mesh], task.chunk, quantizers_[task.mesh],
                                   precision_, plan.record.position_step,
                                   survey_.meshes[plan.source].triangles < mesh.triangleCount());
    task.position_error = welded.position_error;
    if (options_.triangle_ids) {
      source_triangles_[&task - tasks_.data()] = {
          task.mesh, triangleKeys(welded.patch, welded.indices),
          chunkTriangleIds(mesh, chunks_[task.mesh], task.chunk, quantizers_[task.mesh])};
    }
    MeshletPatch part = {task.mesh, std::move(welded.patch), {}, {}};
    // The other strategies choose triangles by place, and the encoder then orders each meshlet's.
    if (options_.strategy == Strategy::kScan && !options_.keep_order) {
      welded.indices = optimizeVertexCache(welded.indices, part.patch.vertexCount());
    }
    if (welded.indices.empty()) return part;
    part.meshlets = partitioner_(welded.indices, part.patch.positions,
                                 partitionOptionsFor(plan.record.flags, options_));
    meter_.advance(welded.indices.size() / 3);
    return part;
  }

  Pages bakeChunks() {
    std::vector<std::vector<Segment>> made(tasks_.size());
    forEachPart([&](size_t task, MeshletPatch part) {
      addBounds(part, plans_[part.mesh]);
      forEachSegmentOf(part, [&](std::span<const uint32_t> chosen) {
        made[task].push_back(encodeSegment(part, chosen, plans_[part.mesh], options_));
      });
    });
    return gatherSegments(flatten(std::move(made)), plans_);
  }

  Pages bakeSlots() {
    std::vector<PagePart> parts(tasks_.size());
    forEachPart([&](size_t task, MeshletPatch part) {
      addBounds(part, plans_[part.mesh]);
      parts[task].meshlets = std::move(part);
    });
    return encodeInSlots(std::move(parts), {}, plans_, options_);
  }

  Pages bakeLevels() {
    SceneObjects found = findObjects(scene_, survey_, plans_);
    const Pins pins(scene_, survey_, found, precision_, options_.lock_borders);
    std::vector<lod::LevelPatch> finest(tasks_.size());
    forEachPart([&](size_t task, MeshletPatch part) {
      finest[task] = pins.toLevel(std::move(part), plans_[tasks_[task].mesh],
                                  static_cast<float>(tasks_[task].position_error));
    });
    chunks_.clear();
    std::erase_if(finest, [](const lod::LevelPatch& level) { return level.clusters.empty(); });
    std::ranges::stable_sort(finest, {}, &lod::LevelPatch::object);
    lod::measureStretches(finest, found.objects);
    lod::findShells(finest, found.objects, found.matrices);
    lod::Hierarchy hierarchy;
    lod::buildLevels(
        found.objects, std::move(finest), options_,
        [&](uint64_t triangles) { meter_.advance(triangles); }, hierarchy);
    assembly_ = addAssembly(scene_, precision_.world_step, options_, found, plans_, hierarchy);
    return encodeLevels(std::move(hierarchy), found.objects, plans_, options_);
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

  Partitioner partitioner_;
  const Scene& scene_;
  const BakeOptions& options_;
  const Survey survey_;
  const std::vector<uint32_t> matrix_ids_;
  const Precision precision_;
  ProgressMeter meter_;
  std::vector<MeshPlan> plans_;
  std::vector<VertexQuantizer> quantizers_;  ///< Per plan.
  std::vector<Chunks> chunks_;               ///< Per plan.
  std::vector<Task> tasks_;
  std::optional<AssemblyContent> assembly_;
  std::vector<KeyedTriangles> source_triangles_;  ///< Per task, for the triangles' ids.
};

}  // namespace

BakeResult bakeWith(Partitioner partitioner, const Scene& scene, const BakeOptions& options,
                    const Progress& progress) {
  checkOptions(options);
  return Baker(partitioner, scene, options, progress).run();
}

BakeResult bakeTo(const PackOutput& output, const Scene& scene, const BakeOptions& options,
                  const Progress& progress) {
  BakeResult result = bake(scene, options, progress);
  const Array<uint8_t> pack = std::exchange(result.pack, {});
  output(pack, pack.size());
  return result;
}

BakeResult bake(const Scene& scene, const BakeOptions& options, const Progress& progress) {
  return bakeWith(partition, scene, options, progress);
}

}  // namespace meshbake
