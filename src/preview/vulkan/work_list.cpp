#include "preview/vulkan/work_list.hpp"

#include <algorithm>

namespace meshbake::preview {
namespace {

/// Counts one more run or draw, in a new batch if the last is full or has other sides.
void extend(std::vector<Batch>& batches, uint32_t sides, uint32_t clusters) {
  const Batch last = batches.empty() ? Batch{} : batches.back();
  if (batches.empty() || last.sides != sides || last.count == kMaxBatchRuns) {
    batches.push_back({.sides = sides,
                       .first = last.first + last.count,
                       .first_cluster = last.first_cluster + last.max_clusters});
  }
  batches.back().count += 1;
  batches.back().max_clusters += clusters;
}

}  // namespace

WorkList listRuns(const Model& model, const Frame& frame, const PagePool& pool) {
  WorkList work;
  for (const Stretch& stretch : frame.stretches) {
    const uint32_t first = pool.firstSlot(stretch.page) + stretch.first_meshlet;
    for (uint32_t done = 0; done < stretch.meshlet_count; done += shared::kRunMeshlets) {
      const uint32_t count = std::min(shared::kRunMeshlets, stretch.meshlet_count - done);
      work.runs.push_back({stretch.instance, first + done, count});
      extend(work.batches, model.placements()[stretch.instance].sides, count);
    }
  }
  return work;
}

WorkList listDraws(const Model& model, const Frame& frame, const PagePool& pool) {
  WorkList work;
  const bool merges = !shared::showsMeshlets(frame.uniforms.view);
  for (const Stretch& stretch : frame.stretches) {
    bool extends_last = false;
    for (uint32_t i = 0; i < stretch.meshlet_count; ++i) {
      const uint32_t index = stretch.first_meshlet + i;
      const shared::Meshlet& meshlet = pool.meshlets(stretch.page)[index];
      const bool is_drawn = isInCut(model, frame.instances[stretch.instance], meshlet);
      if (is_drawn && !extends_last) {
        work.draws.push_back({0, 1, meshlet.first_index,
                              static_cast<int32_t>(meshlet.vertex_offset),
                              static_cast<uint32_t>(work.draws.size())});
        work.clusters.push_back({stretch.instance, pool.firstSlot(stretch.page) + index});
        extend(work.batches, model.placements()[stretch.instance].sides, 0);
      }
      if (is_drawn) {
        work.draws.back().index_count += meshlet.desc.primCount * 3;
        work.drawn.meshlets += 1;
        work.drawn.triangles += meshlet.desc.primCount;
      }
      extends_last = is_drawn && merges;
    }
  }
  return work;
}

}  // namespace meshbake::preview
