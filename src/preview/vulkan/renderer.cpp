#include "preview/vulkan/renderer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "base/parallel.hpp"
#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

constexpr uint64_t kDispatchBytes = sizeof(VkDrawMeshTasksIndirectCommandEXT);

bool cullsInCompute(Path path) {
  return path == Path::kMesh || path == Path::kCluster;
}

void copyItems(std::byte* to, const auto& items) {
  const std::span bytes = std::as_bytes(std::span(items));
  parallelBlocks(bytes.size(), 1 << 20, [&](size_t begin, size_t end) {
    std::memcpy(to + begin, bytes.data() + begin, end - begin);
  });
}

void addCounts(const shared::Counters& counters, FrameStats& stats) {
  const auto tally = [&](uint32_t verdict) {
    return Tally{counters.meshlets[verdict], counters.triangles[verdict]};
  };
  stats.drawn = tally(shared::kDrawn);
  stats.outside_frustum = tally(shared::kOutsideFrustum);
  stats.facing_away = tally(shared::kFacingAway);
  stats.single_triangles = counters.single_triangles;
}

}  // namespace

/// Byte offsets of one frame's arrays in its buffer. The counters come first.
struct Renderer::Layout {
  Path path;
  uint64_t instances, runs, clusters, survivors, dispatches, draws;
  uint64_t upload_end;  ///< The CPU writes what is before this, and the compute pass the rest.
  uint64_t end = sizeof(shared::Counters);
  PushConstants constants{};  ///< All but those of the batch.

  Layout(const Frame& frame, const WorkList& work, Path for_path) : path(for_path) {
    const bool computes = cullsInCompute(path) && !work.batches.empty();
    const uint64_t listed =
        computes ? work.batches.back().first_cluster + work.batches.back().max_clusters : 0;
    instances = add(frame.instances.size() * sizeof(shared::Instance));
    runs = add(work.runs.size() * sizeof(shared::Run));
    clusters = add((work.clusters.size() + listed) * sizeof(shared::Cluster));
    upload_end = computes ? clusters : end;
    survivors = add(work.runs.size() * sizeof(uint32_t));
    dispatches = add(work.batches.size() * kDispatchBytes);
    draws = add(listed * sizeof(MbIndexedDraw));
  }

  uint64_t add(uint64_t bytes) {
    const uint64_t begin = divideUp(end, 256) * 256;
    end = begin + bytes;
    return begin;
  }

  [[nodiscard]] uint64_t dispatchOf(size_t batch) const {
    return dispatches + batch * kDispatchBytes;
  }
  [[nodiscard]] uint64_t drawsOf(const Batch& batch) const {
    return draws + batch.first_cluster * sizeof(MbIndexedDraw);
  }

  [[nodiscard]] PushConstants constantsFor(const WorkList& work, size_t index) const {
    const Batch& batch = work.batches[index];
    const VkDeviceAddress base = constants.tally;
    PushConstants result = constants;
    result.runs = base + runs + batch.first * sizeof(shared::Run);
    result.survivors = base + survivors + batch.first * sizeof(uint32_t);
    result.dispatch = base + dispatchOf(index);
    result.clusters = base + clusters + batch.first_cluster * sizeof(shared::Cluster);
    result.draws = base + drawsOf(batch);
    result.run_count = batch.count;
    return result;
  }
};

void checkSupport(const Adapter& adapter, const Settings& settings) {
  const auto need = [&](bool is_asked, bool is_there, std::string_view what) {
    if (is_asked && !is_there) {
      throw Error(ErrorKind::kNoDevice, fmt::format("{} lacks {}", adapter.name, what));
    }
  };
  need(usesMeshShaders(settings.path), adapter.abilities.mesh_shaders,
       "task and mesh shaders (VK_EXT_mesh_shader); preview::Settings::path cluster needs none");
  need(settings.barycentric, adapter.abilities.barycentrics,
       "fragment barycentrics (VK_KHR_fragment_shader_barycentric)");
  need(settings.coarse_shading, adapter.abilities.shading_rate,
       "shading rates per primitive (VK_KHR_fragment_shading_rate)");
  const VkPhysicalDeviceLimits& limits = adapter.limits;
  const uint32_t side = std::min(
      {limits.maxFramebufferWidth, limits.maxFramebufferHeight, limits.maxImageDimension2D});
  need(true, std::max(settings.size.width, settings.size.height) <= side,
       fmt::format("images of more than {} pixels a side", side));
}

Renderer::Renderer(const Device& device)
    : device_(device),
      vk_(device.vk()),
      pipelines_(device),
      timestamps_(device.make(vk_.CreateQueryPool, vk_.DestroyQueryPool,
                              {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                               .queryType = VK_QUERY_TYPE_TIMESTAMP,
                               .queryCount = 2})) {}

void Renderer::setModel(const Model& model) {
  model_ = &model;
  pool_.reset();
  const VkBufferCopy all = {.size = model.groups().size_bytes()};
  if (all.size == 0) return;
  device_.reserve(groups_, all.size, Side::kGpu);
  device_.reserve(transfer_, all.size, Side::kHost);
  copyItems(transfer_.mapped, model.groups());
  device_.run([&](VkCommandBuffer commands) {
    vk_.CmdCopyBuffer(commands, transfer_.handle.get(), groups_.handle.get(), 1, &all);
  });
}

Frame Renderer::frameWithinBudget(Settings& settings) const {
  constexpr float kCoarsest = 1e9F;
  while (true) {
    Frame frame = prepareFrame(*model_, settings);
    if (frame.page_slots <= pool_->capacitySlots()) return frame;
    if (!model_->hasLod() || settings.pixel_error > kCoarsest) {
      const uint64_t room = pool_->capacitySlots();
      const bool is_budget = pool_->budget() != 0 && room == pool_->budget() / kSlotBytes;
      throw Error(
          is_budget ? ErrorKind::kUsage : ErrorKind::kNoDevice,
          fmt::format("{} needs {} bytes of GPU memory, but {} {}{}", model_->file().name(),
                      frame.page_slots * kSlotBytes,
                      is_budget ? "preview::Settings::memory_budget is" : "the device can spare",
                      is_budget ? pool_->budget() : room * kSlotBytes,
                      model_->hasLod() ? "" : "; baked with BakeOptions::lod, it would need less"));
    }
    settings.pixel_error = std::max(settings.pixel_error * 1.25F, 0.1F);
  }
}

Renderer::Layout Renderer::stage(const Frame& frame, const WorkList& work, Path path) {
  Layout layout(frame, work, path);
  device_.reserve(frame_, layout.end, Side::kGpu);
  device_.reserve(transfer_, layout.upload_end, Side::kHost);
  std::memset(transfer_.mapped, 0, sizeof(shared::Counters));
  copyItems(transfer_.mapped + layout.instances, frame.instances);
  copyItems(transfer_.mapped + layout.runs, work.runs);
  copyItems(transfer_.mapped + layout.clusters, work.clusters);
  const uint32_t subpixels = 1U << std::min(device_.adapter().limits.subPixelPrecisionBits, 8U);
  layout.constants = {.uniforms = frame.uniforms,
                      .pool = pool_->buffer().address,
                      .instances = frame_.address + layout.instances,
                      .groups = groups_.address,
                      .tally = frame_.address,
                      // One step of the rasterizer's grid, and as much for rounding in floats.
                      .snap = 2.0F / subpixels};
  return layout;
}

void Renderer::resize(Size size) {
  if (size == size_) return;
  size_ = {0, 0};
  color_ = device_.makeAttachment(size, kColorFormat);
  depth_ = device_.makeAttachment(size, kDepthFormat);
  size_ = size;
}

void Renderer::beginRendering(VkCommandBuffer commands) const {
  const auto cleared = [&](const Attachment& target, VkImageLayout layout) {
    device_.transition(commands, target.image.get(), VK_IMAGE_LAYOUT_UNDEFINED, layout);
    return VkRenderingAttachmentInfo{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                     .imageView = target.view.get(),
                                     .imageLayout = layout,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  };
  VkRenderingAttachmentInfo color = cleared(color_, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
  VkRenderingAttachmentInfo depth =
      cleared(depth_, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
  for (int i = 0; i < 4; ++i) color.clearValue.color.float32[i] = kBackground[i] / 255.0F;
  depth.storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;

  const VkRect2D area = {{0, 0}, {size_.width, size_.height}};
  const VkRenderingInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                .renderArea = area,
                                .layerCount = 1,
                                .colorAttachmentCount = 1,
                                .pColorAttachments = &color,
                                .pDepthAttachment = &depth};
  vk_.CmdBeginRendering(commands, &info);
  const VkViewport viewport = {0, 0, 1.0F * size_.width, 1.0F * size_.height, 0, 1};
  vk_.CmdSetViewport(commands, 0, 1, &viewport);
  vk_.CmdSetScissor(commands, 0, 1, &area);
}

void Renderer::drawBatches(VkCommandBuffer commands, const WorkList& work, const Layout& layout,
                           const Variant& variant) {
  const Path path = layout.path;
  const Program mesh_program = path == Path::kTask ? Program::kTaskAndMesh : Program::kMesh;
  pipelines_.bind(commands, usesMeshShaders(path) ? mesh_program : Program::kVertex, variant);
  vk_.CmdBindIndexBuffer(commands, pool_->buffer().handle.get(), 0, VK_INDEX_TYPE_UINT32);
  VkBuffer lists = frame_.handle.get();
  for (size_t i = 0; i < work.batches.size(); ++i) {
    const Batch& batch = work.batches[i];
    pipelines_.push(commands, layout.constantsFor(work, i));
    vk_.CmdSetCullMode(commands, (batch.sides & shared::kDoubleSided) != 0 ? VK_CULL_MODE_NONE
                                                                           : VK_CULL_MODE_BACK_BIT);
    vk_.CmdSetFrontFace(commands, (batch.sides & shared::kMirrored) != 0
                                      ? VK_FRONT_FACE_CLOCKWISE
                                      : VK_FRONT_FACE_COUNTER_CLOCKWISE);
    switch (path) {
      case Path::kTask:
        vk_.CmdDrawMeshTasksEXT(commands, batch.count, 1, 1);
        break;
      case Path::kMesh:
        vk_.CmdDrawMeshTasksIndirectEXT(commands, lists, layout.dispatchOf(i), 1, kDispatchBytes);
        break;
      case Path::kCluster:
        vk_.CmdDrawIndexedIndirectCount(commands, lists, layout.drawsOf(batch), lists,
                                        layout.dispatchOf(i), batch.max_clusters,
                                        sizeof(MbIndexedDraw));
        break;
      case Path::kIndexed:
        for (const MbIndexedDraw& draw : std::span(work.draws).subspan(batch.first, batch.count)) {
          vk_.CmdDrawIndexed(commands, draw.index_count, 1, draw.first_index, draw.vertex_offset,
                             draw.first_instance);
        }
    }
  }
}

void Renderer::record(VkCommandBuffer commands, const WorkList& work, const Layout& layout,
                      const Variant& variant) {
  const auto stamp = [&](uint32_t query) {
    if (device_.adapter().timestamp_bits == 0) return;
    vk_.CmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, timestamps_.get(),
                           query);
  };
  vk_.CmdResetQueryPool(commands, timestamps_.get(), 0, 2);
  stamp(0);
  const VkBufferCopy upload = {.size = layout.upload_end};
  vk_.CmdCopyBuffer(commands, transfer_.handle.get(), frame_.handle.get(), 1, &upload);
  device_.barrier(commands);
  if (cullsInCompute(layout.path)) {
    for (const Program pass : {Program::kCull, Program::kCompact}) {
      pipelines_.bind(commands, pass, variant);
      for (size_t i = 0; i < work.batches.size(); ++i) {
        pipelines_.push(commands, layout.constantsFor(work, i));
        vk_.CmdDispatch(commands, work.batches[i].count, 1, 1);
      }
      // The validation layers do not follow device addresses, and would not miss this.
      device_.barrier(commands);
    }
  }
  beginRendering(commands);
  drawBatches(commands, work, layout, variant);
  vk_.CmdEndRendering(commands);
  stamp(1);

  device_.transition(commands, image(), VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                     VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
  device_.barrier(commands);
  const VkBufferCopy counters = {.size = sizeof(shared::Counters)};
  vk_.CmdCopyBuffer(commands, frame_.handle.get(), transfer_.handle.get(), 1, &counters);
}

double Renderer::elapsedMilliseconds() const {
  const Adapter& adapter = device_.adapter();
  if (adapter.timestamp_bits == 0) return 0;
  std::array<uint64_t, 2> ticks{};
  check(
      vk_.GetQueryPoolResults(device_.handle(), timestamps_.get(), 0, 2, sizeof ticks, ticks.data(),
                              sizeof ticks[0], VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
      "read the GPU's clock");
  const uint64_t elapsed = (ticks[1] - ticks[0]) & (UINT64_MAX >> (64 - adapter.timestamp_bits));
  return static_cast<double>(elapsed) * adapter.limits.timestampPeriod / 1e6;
}

FrameStats Renderer::draw(const Settings& settings, Counting counting) {
  using Clock = std::chrono::steady_clock;
  const bool is_plain = settings.path == Path::kIndexed;
  checkSupport(device_.adapter(), settings);
  if (!pool_ || pool_->budget() != settings.memory_budget) {
    pool_.emplace(device_, *model_, settings.memory_budget);
  }

  const auto start = Clock::now();
  Settings affordable = settings;
  if (is_plain) affordable.culling = kNoCulling;
  const Frame frame = frameWithinBudget(affordable);
  const auto loading = Clock::now();
  pool_->require(frame.pages);
  const auto loaded = Clock::now();
  const WorkList work = (is_plain ? listDraws : listRuns)(*model_, frame, *pool_);
  const Layout layout = stage(frame, work, settings.path);
  const std::chrono::duration<double, std::milli> cpu = (loading - start) + (Clock::now() - loaded);

  const Variant variant = {.max_vertices = model_->info().max_vertices,
                           .max_triangles = model_->info().max_triangles,
                           .has_lod = model_->hasLod(),
                           .counts = counting == Counting::kOn,
                           .culls_triangles = settings.culling.triangles,
                           .smooth_paint = settings.view == View::kUv ||
                                           (settings.view == View::kShaded && model_->hasColors()),
                           .barycentric = settings.barycentric,
                           .shading_rate = settings.coarse_shading};
  resize(settings.size);
  device_.run([&](VkCommandBuffer commands) { record(commands, work, layout, variant); });

  FrameStats stats{.gpu_milliseconds = elapsedMilliseconds(),
                   .cpu_milliseconds = cpu.count(),
                   .pixel_error = affordable.pixel_error};
  addCounts(*reinterpret_cast<const shared::Counters*>(transfer_.mapped), stats);
  if (is_plain) stats.drawn = work.drawn;
  for (const uint32_t page : pool_->loadedPages()) {
    stats.loaded_pages += 1;
    stats.loaded_bytes += uint64_t{model_->pageSlots(page)} * kSlotBytes;
  }
  return stats;
}

Image Renderer::read() {
  Image result(size_);
  const size_t bytes = std::span(result.pixels).size_bytes();
  device_.reserve(transfer_, bytes, Side::kHost);
  device_.run([&](VkCommandBuffer commands) {
    const VkBufferImageCopy all = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                   .imageExtent = {size_.width, size_.height, 1}};
    vk_.CmdCopyImageToBuffer(commands, image(), VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                             transfer_.handle.get(), 1, &all);
  });
  std::memcpy(result.pixels.data(), transfer_.mapped, bytes);
  return result;
}

}  // namespace meshbake::preview
