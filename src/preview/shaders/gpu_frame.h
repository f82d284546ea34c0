// What the Vulkan renderer tells its shaders, and what they report. This file compiles as GLSL and
// as C++.

#ifndef MESHBAKE_PREVIEW_GPU_FRAME_H
#define MESHBAKE_PREVIEW_GPU_FRAME_H

#include "shared.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): GLSL has no others.
#ifdef __cplusplus
namespace meshbake::preview::shared {
using Address = uint64_t;
#else
#define Address uint64_t
#endif

// A frame culls and draws up to three times.
const uint kEarly = 0u;    // What the last frame's depths do not hide.
const uint kLate = 1u;     // Of the rest, what the depths of the early phase do not hide.
const uint kVeiling = 2u;  // What is see-through.
const uint kPhaseCount = 3u;

// What a fragment does.
const uint kPlain = 0u;   // It competes for its pixel,
const uint kTested = 1u;  // or only if it passes the alpha test,
const uint kVeiled = 2u;  // or it joins the pixel's veil,
const uint kQueued = 3u;  // or it leaves one of those two to a pass of its own.

// As preview::Path.
const uint kTaskPath = 0u;
const uint kMeshPath = 1u;
const uint kClusterPath = 2u;
const uint kIndexedPath = 3u;

// Passes hand each other items of 16 bytes through these queues. Those of clusters come twice: for
// plain fragments, then for the others.
const uint kLateNodeQueue = 0u;  // These two take what the early phase puts off.
const uint kLateRunQueue = 1u;
const uint kRunQueue = 2u;
const uint kFragmentQueue = 3u;
const uint kSmallQueue = 4u;  // Clusters for the compute rasterizer.
const uint kLargeQueue = 6u;  // For the hardware's, by their kClockwise and kDoubleSided bits.
const uint kSideKinds = 3u;
const uint kNodeQueue = kLargeQueue + 2u * kSideKinds;  // The levels of the walk use two in turn.
const uint kQueueCount = kNodeQueue + 2u;
const uint kMaxWalkLevels = 34u;  // The format allows 32 below the root.

const uint kRunMeshlets = 32u;   // What one task workgroup tests.
const uint kRunsPerGroup = 16u;  // What one compute workgroup does.
const uint kItemLanes = 64u;     // Of the workgroups that go over a queue.
const uint kTileSide = 8u;       // Of the workgroups that go over pixels.
/// Every device takes this many workgroups along an axis, and as many draws in one indirect call.
const uint kMaxBatch = 65535u;

const float kMostUrgent = 1e30F;  // The demand for a page that no threshold spares.

const uint kPyramidLevels = 12u;  // Of 2 to 4,096 pixels a texel.
const uint kLevelsPerReduction = 4u;

struct Queue {
  Address items;
  Address draws;    // On the cluster and indexed paths, a VkDrawIndexedIndirectCommand for each.
  Address batches;  // For each kMaxBatch of the capacity: the number of items, 1 and 1.
  uint capacity;
  uint unused;
};

/// Its first three words are the workgroups to dispatch over a queue.
struct QueueHead {
  uint groups, height, depth;
  uint count;  // Above the capacity if items were lost.
};

struct Report {
  uint64_t meshlets[kOccluded + 1u], triangles[kOccluded + 1u];  // By verdict.
  uint64_t single_triangles;
  uint64_t unused;
  QueueHead heads[kPhaseCount][kNodeQueue + kMaxWalkLevels];  // Each level has its own.
};

/// The uniform buffer.
struct GpuFrame {
  World world;
  Lens history;  // The camera of the last frame.
  Queue queues[kQueueCount];
  uvec4 levels[kPyramidLevels];  // Of a pyramid: first texel, width and height.

  Address pool;
  Address page_words;  // For each page, where in the pool it is, or MB_NONE.
  Address demand;      // For each page, the largest threshold at which it is needed, as a float.
  Address report;
  Address samples;  // The visibility buffer.
  Address veils;
  Address early_pyramid;  // The farthest depths after the early phase,
  Address final_pyramid;  // and after the late one.

  uint width, height;
  uint placement_count;
  uint path;
  // A sample has, from its lowest bit: a triangle, a meshlet's number, a copy, and a depth.
  uint triangle_bits, number_bits;
  uint depth_mask;  // Of its upper word.
  uint occludes;    // Whether there is a history to cull by.
  uint counts;
  float small_side;    // The pixels that a cluster may span in the compute rasterizer.
  float snap;          // How far the hardware may move a vertex, in pixels.
  float coarse_depth;  // A triangle whose depth is less is shaded once for 2 by 2 pixels.
};

/// The heads of the walk's levels follow those of the other queues.
MB_FUNCTION uint queueAt(uint head) {
  return head < kNodeQueue ? head : kNodeQueue + (head - kNodeQueue) % 2u;
}

MB_FUNCTION uint phaseOfHead(uint phase, uint head) {
  return head <= kLateRunQueue ? kLate : phase;
}

/// The pixels along the side of what one lane shades.
MB_FUNCTION uint shadedSide(float coarse_depth) {
  return coarse_depth > 0.0F ? 2u : 1u;
}

/// The push constants.
struct Step {
  uint phase;
  uint index;  // Of a queue, or of a level of the walk or of the pyramid.
  uint first;  // In that queue.
};

#ifdef __cplusplus
static_assert(sizeof(Queue) == 32 && sizeof(Report) % 16 == 0 && sizeof(GpuFrame) % 16 == 0);
}  // namespace meshbake::preview::shared
#endif
// NOLINTEND(modernize-avoid-c-arrays)

#endif
