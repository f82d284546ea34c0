#include "pipeline/zone_baker.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/parallel.hpp"
#include "cull/bounds.hpp"
#include "lod/levels.hpp"
#include "lod/shells.hpp"
#include "lod/stretch.hpp"
#include "order/vertex_cache.hpp"

namespace meshbake {

ZoneBaker::ZoneBaker(const BakePlan& plan, const ScenePart& zone)
    : plan_(plan),
      options_(plan.options),
      zone_(zone),
      quantizers_(zone.meshCount()),
      chunks_(zone.meshCount()) {
  parallelFor(zone.meshCount(), [&](size_t m) {
    quantizers_[m] = VertexQuantizer(zone.mesh(m), zone.surveys[m], options_,
                                     plan.meshes[planOf(static_cast<uint32_t>(m))].layout);
    chunks_[m] =
        cutIntoChunks(zone.mesh(m), options_.keep_order && options_.strategy == Strategy::kScan);
  });
  for (uint32_t m = 0; m < chunks_.size(); ++m) {
    for (uint32_t c = 0; c < chunks_[m].size(); ++c) tasks_.push_back({m, c});
  }
  if (options_.triangle_ids) source_triangles_.resize(tasks_.size());
}

/// Calls body(task's index, its part), largest first so that the cores finish together.
template <class Body>
void ZoneBaker::forEachPart(const Body& body) {
  std::vector<uint32_t> order(tasks_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) {
    const std::vector<size_t>& starts = chunks_[tasks_[i].mesh].starts;
    return std::bit_width(starts[tasks_[i].chunk + 1] - starts[tasks_[i].chunk]);
  });
  parallelFor(order.size(), [&](size_t i) { body(order[i], makePart(tasks_[order[i]])); });
  chunks_.clear();
}

MeshletPatch ZoneBaker::makePart(Task& task) {
  const uint32_t index = planOf(task.mesh);
  const MbMesh& record = plan_.meshes[index].record;
  const Mesh& mesh = zone_.mesh(task.mesh);
  WeldedChunk welded =
      weldChunk(mesh, chunks_[task.mesh], task.chunk, quantizers_[task.mesh], plan_.precision,
                record.position_step, zone_.surveys[task.mesh].triangles < mesh.triangleCount());
  task.position_error = welded.position_error;
  if (options_.triangle_ids) {
    source_triangles_[&task - tasks_.data()] = {
        index, triangleKeys(welded.patch, welded.indices),
        chunkTriangleIds(mesh, chunks_[task.mesh], task.chunk, quantizers_[task.mesh])};
  }
  MeshletPatch part = {index, std::move(welded.patch), {}, {}};
  // The other strategies choose triangles by place, and the encoder then orders each meshlet's.
  if (options_.strategy == Strategy::kScan && !options_.keep_order) {
    welded.indices = optimizeVertexCache(welded.indices, part.patch.vertexCount());
  }
  if (welded.indices.empty()) return part;
  part.meshlets = plan_.partitioner(welded.indices, part.patch.positions,
                                    partitionOptionsFor(record.flags, options_));
  plan_.advance(welded.indices.size() / 3);
  return part;
}

Pages ZoneBaker::makePages() {
  if (fillsSlots(options_)) {
    std::vector<PagePart> parts(tasks_.size());
    forEachPart([&](size_t task, MeshletPatch part) {
      addBounds(part, plan_.meshes[part.mesh]);
      parts[task].meshlets = std::move(part);
    });
    return encodeInSlots(std::move(parts), {}, plan_.meshes, options_);
  }
  std::vector<std::vector<Segment>> made(tasks_.size());
  forEachPart([&](size_t task, MeshletPatch part) {
    const MeshPlan& plan = plan_.meshes[part.mesh];
    addBounds(part, plan);
    forEachSegmentOf(part, [&](std::span<const uint32_t> chosen) {
      made[task].push_back(encodeSegment(part, chosen, plan, options_));
    });
  });
  return gatherSegments(flatten(std::move(made)), plan_.meshes);
}

lod::Hierarchy ZoneBaker::makeLevels(const Pins& pins, SceneObjects& objects) {
  std::vector<lod::LevelPatch> finest(tasks_.size());
  forEachPart([&](size_t task, MeshletPatch part) {
    const MeshPlan& plan = plan_.meshes[part.mesh];
    finest[task] = pins.toLevel(std::move(part), objects, plan,
                                static_cast<float>(tasks_[task].position_error));
  });
  std::erase_if(finest, [](const lod::LevelPatch& level) { return level.clusters.empty(); });
  std::ranges::stable_sort(finest, {}, &lod::LevelPatch::object);
  lod::measureStretches(finest, objects.objects);
  lod::findShells(finest, objects.objects, objects.matrices);
  lod::Hierarchy hierarchy;
  lod::buildLevels(objects.objects, std::move(finest), options_, plan_.advance, hierarchy);
  return hierarchy;
}

void ZoneBaker::finish(Pages& pages) {
  if (options_.triangle_ids) findTriangleIds(std::exchange(source_triangles_, {}), pages.segments);
  for (const Task& task : tasks_) {
    float& error = plan_.meshes[planOf(task.mesh)].record.position_error;
    error = std::max(error, mbFloatFromBits(upperHalfAbove(task.position_error) << 16));
  }
}

}  // namespace meshbake
