#include "preview/vulkan/passes.hpp"

#include <algorithm>
#include <vector>

#include "base/parallel.hpp"

namespace meshbake::preview {
namespace {

using namespace shared;

void dispatchOver(const Recording& with, uint32_t phase, uint32_t head) {
  const Spot groups = with.queues.groupsOf(phase, head);
  with.commands.dispatchIndirect(groups.buffer, groups.offset);
}

void dispatchTiles(const Recording& with, size_t width, size_t height) {
  with.commands.dispatch(divideUp(width, kTileSide), divideUp(height, kTileSide), 1);
}

/// The clusters of a phase whose fragments are of one kind.
struct Load {
  Variant variant;
  uint32_t sides;  ///< As ResidentScene::sidesWith().

  [[nodiscard]] uint32_t kind() const { return variant.fragments == kPlain ? 0 : 1; }
};

std::vector<Load> loadsOf(const Recording& with, uint32_t phase) {
  std::vector<Load> loads;
  for (const uint32_t fragments : {kPlain, kTested, kVeiled}) {
    Load load = {with.scene.variant(), with.scene.sidesWith(fragments, with.frame.world.look.view)};
    load.variant.fragments =
        fragments != kPlain && with.queues.takesFragments() ? kQueued : fragments;
    if ((fragments == kVeiled) == (phase == kVeiling) && load.sides != 0) loads.push_back(load);
  }
  return loads;
}

void beginRendering(const Recording& with, bool is_first) {
  const Size size = with.targets.size;
  const vk::RenderingAttachmentInfo depth = {
      .imageView = with.targets.depth.view,
      .imageLayout = vk::ImageLayout::eGeneral,
      .loadOp = is_first ? vk::AttachmentLoadOp::eClear : vk::AttachmentLoadOp::eLoad};
  const vk::Rect2D area = {{0, 0}, {size.width, size.height}};
  with.commands.beginRendering({.renderArea = area, .layerCount = 1, .pDepthAttachment = &depth});
  with.commands.setViewport(0, vk::Viewport{0, 0, 1.0F * size.width, 1.0F * size.height, 0, 1});
  with.commands.setScissor(0, area);
}

void drawQueue(const Recording& with, uint32_t phase, uint32_t queue) {
  for (uint32_t batch = 0; batch < with.queues.batchCount(queue); ++batch) {
    with.pipelines.push(with.commands, {phase, queue, batch * kMaxBatch});
    const Spot count = with.queues.countOf(queue, batch);
    if (with.frame.path == kTaskPath || with.frame.path == kMeshPath) {
      with.commands.drawMeshTasksIndirectEXT(count.buffer, count.offset, 1, 0);
      continue;
    }
    const Spot draws = with.queues.drawsOf(queue, batch);
    const uint32_t room = with.frame.queues[queue].capacity - batch * kMaxBatch;
    with.commands.drawIndexedIndirectCount(draws.buffer, draws.offset, count.buffer, count.offset,
                                           std::min(room, kMaxBatch), sizeof(MbIndexedDraw));
  }
}

void drawLarge(const Recording& with, uint32_t phase, const Load& load) {
  const Program program = with.frame.path == kTaskPath   ? Program::kTaskAndMesh
                          : with.frame.path == kMeshPath ? Program::kMesh
                                                         : Program::kVertex;
  with.pipelines.bind(with.commands, program, load.variant);
  with.commands.bindIndexBuffer(with.pool.handle, 0, vk::IndexType::eUint32);
  // The depth buffer may reject only what would lose in the samples too.
  with.commands.setDepthWriteEnable(load.kind() == 0 && with.scene.hasExactDepths() ? vk::True
                                                                                    : vk::False);
  for (uint32_t sides = 0; sides < kSideKinds; ++sides) {
    if ((load.sides >> sides & 1) == 0) continue;
    with.commands.setCullMode(sides == kDoubleSided ? vk::CullModeFlagBits::eNone
                                                    : vk::CullModeFlagBits::eBack);
    with.commands.setFrontFace(sides == kClockwise ? vk::FrontFace::eClockwise
                                                   : vk::FrontFace::eCounterClockwise);
    drawQueue(with, phase, kLargeQueue + load.kind() * kSideKinds + sides);
  }
}

}  // namespace

void clearPass(const Recording& with, const Buffer& uniforms) {
  with.commands.updateBuffer<GpuFrame>(uniforms.handle, 0, with.frame);
  with.commands.fillBuffer(with.targets.samples.handle, 0, vk::WholeSize, 0);
  if (with.frame.veils != 0)
    with.commands.fillBuffer(with.targets.veils.handle, 0, vk::WholeSize, 0);
  with.queues.clear(with.commands);
  with.pipelines.bindDescriptors(with.commands);
  barrier(with.commands);
}

void cullPass(const Recording& with, uint32_t phase) {
  with.pipelines.bind(with.commands, Program::kWalk);
  for (uint32_t level = 0; level <= with.scene.depth(); ++level) {
    with.pipelines.push(with.commands, {phase, level});
    if (level == 0 && phase != kLate) {
      const size_t groups = divideUp(with.frame.placement_count, kItemLanes);
      with.commands.dispatch(std::min<size_t>(groups, kMaxBatch), 1, 1);
    } else {
      dispatchOver(with, phase, level == 0 ? kLateNodeQueue : kNodeQueue + level - 1);
    }
    barrier(with.commands);
  }
  with.pipelines.bind(with.commands, Program::kCull);
  dispatchOver(with, phase, phase == kLate ? kLateRunQueue : kRunQueue);
  barrier(with.commands);
  with.pipelines.bind(with.commands, Program::kBatches);
  with.commands.dispatch(kNodeQueue - kLargeQueue, 1, 1);
  barrier(with.commands);
}

void drawPass(const Recording& with, uint32_t phase) {
  // The two rasterizers meet only in atomic operations, so a GPU may run both at once.
  const std::vector<Load> loads = loadsOf(with, phase);
  beginRendering(with, phase == kEarly || !hasSolids(with.frame.world.look.view));
  for (const Load& load : loads) drawLarge(with, phase, load);
  with.commands.endRendering();
  for (const Load& load : loads) {
    if (with.frame.small_side == 0) break;
    with.pipelines.bind(with.commands, Program::kRaster, load.variant);
    with.pipelines.push(with.commands, {phase, kSmallQueue + load.kind()});
    dispatchOver(with, phase, kSmallQueue + load.kind());
  }
  barrier(with.commands);
  if (loads.empty() || loads.back().variant.fragments != kQueued) return;
  Variant variant = with.scene.variant();
  variant.fragments = phase == kVeiling ? kVeiled : kTested;
  with.pipelines.bind(with.commands, Program::kFragments, variant);
  dispatchOver(with, phase, kFragmentQueue);
  barrier(with.commands);
}

void pyramidPass(const Recording& with, uint32_t phase) {
  with.pipelines.bind(with.commands, Program::kPyramid);
  for (uint32_t level = 0; level < kPyramidLevels; level += kLevelsPerReduction) {
    with.pipelines.push(with.commands, {phase, level});
    dispatchTiles(with, with.frame.levels[level].y, with.frame.levels[level].z);
    barrier(with.commands);
  }
}

void shadePass(const Recording& with) {
  const size_t side = shadedSide(with.frame.coarse_depth);
  with.pipelines.bind(with.commands, Program::kShade, with.scene.variant());
  dispatchTiles(with, divideUp(with.frame.width, side), divideUp(with.frame.height, side));
  barrier(with.commands);
}

}  // namespace meshbake::preview
