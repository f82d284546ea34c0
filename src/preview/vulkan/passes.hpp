#pragma once

// The passes of a frame. Each ends with a barrier.

#include <cstdint>

#include "preview/vulkan/pipelines.hpp"
#include "preview/vulkan/queues.hpp"
#include "preview/vulkan/resident_scene.hpp"
#include "preview/vulkan/targets.hpp"

namespace meshbake::preview {

/// What all passes of a frame record with.
struct Recording {
  Commands commands;
  Pipelines& pipelines;
  const shared::GpuFrame& frame;
  const ResidentScene& scene;
  const Buffer& pool;
  const Queues& queues;
  const Targets& targets;
};

/// Uploads the frame, and empties what the other passes fill.
void clearPass(const Recording& with, const Buffer& uniforms);

/// Walks the hierarchies and culls their meshlets, which fills the queues of clusters.
void cullPass(const Recording& with, uint32_t phase);

/// Rasterizes those clusters into the samples, or in the last phase into the veils.
void drawPass(const Recording& with, uint32_t phase);

/// Reduces the samples to the pyramid that follows the early or the late phase.
void pyramidPass(const Recording& with, uint32_t phase);

/// Makes the picture from the samples and the veils.
void shadePass(const Recording& with);

}  // namespace meshbake::preview
