#pragma once

// A frame's stretches, cut into the units that the GPU takes.

#include <cstdint>
#include <vector>

#include "preview/frame.hpp"
#include "preview/vulkan/page_pool.hpp"

namespace meshbake::preview {

/// Every device takes 65,535 workgroups along an axis, and as many draws in one indirect call.
inline constexpr uint32_t kMaxBatchRuns = 65535 / shared::kRunMeshlets;

/// Runs for one dispatch or draw call; on the indexed path, draws that share their state.
struct Batch {
  uint32_t sides;  ///< As in Placement.
  uint32_t first, count;
  uint32_t first_cluster, max_clusters;
};

struct WorkList {
  std::vector<Batch> batches;
  std::vector<shared::Run> runs;

  // The indexed path has these in place of runs.
  std::vector<MbIndexedDraw> draws;
  std::vector<shared::Cluster> clusters;  ///< One per draw.
  Tally drawn;
};

/// For the paths that cull. The frame's pages must be in the pool.
WorkList listRuns(const Model& model, const Frame& frame, const PagePool& pool);

/// For the indexed path. Neighbouring meshlets share a draw unless the view tells them apart.
WorkList listDraws(const Model& model, const Frame& frame, const PagePool& pool);

}  // namespace meshbake::preview
