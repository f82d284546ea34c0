#include "preview/vulkan/renderer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <span>
#include <utility>

#include "meshbake/error.hpp"
#include "preview/tables.hpp"

namespace meshbake::preview {
namespace {

static_assert(static_cast<uint32_t>(Path::kTask) == shared::kTaskPath &&
              static_cast<uint32_t>(Path::kIndexed) == shared::kIndexedPath);

/// The pixels that a cluster may span in the compute rasterizer. From 181 on, its edge functions
/// would leave 32 bits.
constexpr float kSmallSide = 176;

/// Adds the time that it lives to a sum.
class CpuTime {
 public:
  explicit CpuTime(double& milliseconds) : milliseconds_(milliseconds) {}
  ~CpuTime() {
    milliseconds_ += std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  double& milliseconds_;
  Clock::time_point start_ = Clock::now();
};

/// What a path can heed of the settings.
Settings heeded(Settings settings) {
  if (settings.path == Path::kIndexed) {
    settings.culling = kNoCulling;
    settings.compute_rasterizer = false;
  }
  // Depths are those of the camera that draws, and the overdraw view has none.
  if (settings.frozen || settings.view == View::kOverdraw) settings.culling.occlusion = false;
  return settings;
}

}  // namespace

void Renderer::setModel(const Model& model) {
  pool_.reset();
  packed_words_.clear();
  queues_.reset();
  scene_.reset();
  textures_.reset();
  if (targets_) targets_->history.reset();
  demand_settings_.reset();
  model_ = &model;
}

void Renderer::resize(Size size) {
  if (targets_ && targets_->size == size) return;
  is_described_ = false;
  targets_.emplace(device_, size);
}

void Renderer::prepare(const Settings& settings) {
  if (!*timestamps_) {
    uniforms_ = device_.makeBuffer(sizeof(shared::GpuFrame), Side::kGpu);
    timestamps_ =
        device_.handle().createQueryPool({.queryType = vk::QueryType::eTimestamp, .queryCount = 2});
  }
  resize(settings.size);
  if (!textures_) {
    is_described_ = false;
    textures_.emplace(device_, model_->materials());
  }
  const auto texture_count = static_cast<uint32_t>(textures_->entries().size());
  if (!pipelines_ || pipelines_->textureCount() != texture_count) {
    pipelines_.emplace(device_, texture_count);
  }
  if (!std::exchange(is_described_, true)) {
    pipelines_->describe(uniforms_, targets_->picture, textures_->entries());
  }
  if (!scene_ || !scene_->serves(settings)) scene_.emplace(device_, *model_, settings);

  const bool has_indices = !usesMeshShaders(settings.path);
  if (!pool_ || !pool_->serves(settings.memory_budget, has_indices)) {
    pool_.reset();
    queues_.emplace(device_, *model_, has_indices);
    if (packed_words_.empty()) packed_words_ = model_->measurePages();
    pool_.emplace(device_, *model_, packed_words_, settings.memory_budget, has_indices);
  }
  if (demand_settings_ != settings) {
    demand_settings_ = settings;
    demand_.assign(model_->info().page_count, 0);
  }
}

shared::GpuFrame Renderer::frameFor(const Settings& settings, Counting counting) {
  shared::GpuFrame frame = scene_->frame();
  aim(frame.world, *model_, settings);
  targets_->link(frame);
  queues_->link(frame);
  if (scene_->sidesWith(shared::kVeiled, frame.world.look.view) != 0) {
    Buffer& veils = targets_->veils;
    const uint64_t bytes = targets_->pixels() * sizeof(shading::Veil);
    if (veils.size == 0) veils = device_.makeBuffer(bytes, Side::kGpu);
    frame.veils = veils.address;
  }
  frame.pool = pool_->buffer().address;
  frame.page_words = pool_->pageWords().address;
  frame.path = static_cast<uint32_t>(settings.path);
  frame.occludes = settings.culling.occlusion && targets_->history ? 1 : 0;
  frame.counts = counting == Counting::kOn ? 1 : 0;
  frame.small_side = settings.compute_rasterizer ? kSmallSide : 0;
  // One step of the rasterizer's grid, and as much for rounding in floats.
  frame.snap = 2.0F / (1U << std::min(device_.adapter().limits.subPixelPrecisionBits, 8U));
  if (settings.coarse_shading) {
    frame.coarse_depth = static_cast<float>(settings.camera.nearDistance() /
                                            settings.frozen.value_or(settings.camera).distance);
  }
  return frame;
}

void Renderer::record(Commands commands, const shared::GpuFrame& frame, bool keeps_history) {
  const Recording with = {commands,        *pipelines_, frame,    *scene_,
                          pool_->buffer(), *queues_,    *targets_};
  const auto stamp = [&](uint32_t query) {
    if (device_.adapter().timestamp_bits == 0) return;
    commands.writeTimestamp2(vk::PipelineStageFlagBits2::eAllCommands, timestamps_, query);
  };
  const auto run_phase = [&](uint32_t phase) {
    cullPass(with, phase);
    drawPass(with, phase);
  };
  commands.resetQueryPool(timestamps_, 0, 2);
  stamp(0);
  clearPass(with, uniforms_);
  if (shading::hasSolids(frame.world.look.view)) run_phase(shared::kEarly);
  if (frame.occludes != 0) {
    pyramidPass(with, shared::kEarly);
    run_phase(shared::kLate);
  }
  if (keeps_history) pyramidPass(with, shared::kLate);
  if (frame.veils != 0) run_phase(shared::kVeiling);
  shadePass(with);
  queues_->copyReport(commands);
  stamp(1);
}

FrameStats Renderer::statistics() const {
  const shared::Report& report = queues_->report();
  const auto tally = [&](uint32_t verdict) {
    return Tally{report.meshlets[verdict], report.triangles[verdict]};
  };
  FrameStats stats = {
      .drawn = tally(shared::kDrawn),
      .outside_frustum = tally(shared::kOutsideFrustum),
      .facing_away = tally(shared::kFacingAway),
      .occluded = tally(shared::kOccluded),
      .single_triangles = report.single_triangles,
      .gpu_bytes = textures_->bytes() + targets_->bytes() + scene_->bytes() + queues_->bytes()};
  pool_->report(stats);

  const Adapter& adapter = device_.adapter();
  if (adapter.timestamp_bits == 0) return stats;
  using Ticks = std::array<uint64_t, 2>;
  constexpr auto kFlags = vk::QueryResultFlagBits::e64 | vk::QueryResultFlagBits::eWait;
  const Ticks ticks = timestamps_.getResult<Ticks>(0, 2, sizeof(uint64_t), kFlags).value;
  const uint64_t elapsed = (ticks[1] - ticks[0]) & (UINT64_MAX >> (64 - adapter.timestamp_bits));
  stats.gpu_milliseconds = static_cast<double>(elapsed) * adapter.limits.timestampPeriod / 1e6;
  return stats;
}

FrameStats Renderer::draw(const Settings& asked, Counting counting, Waiting waiting) try {
  const bool waits = waiting == Waiting::kForPages;
  checkSupport(device_.adapter(), asked);
  const Settings settings = heeded(asked);
  prepare(settings);
  float least_threshold = 0;  // That the budget allows.
  while (true) {
    waits ? pool_->receiveAll() : pool_->receiveReady();
    double cpu_milliseconds = 0;
    shared::GpuFrame frame;
    {
      const CpuTime timer(cpu_milliseconds);
      frame = frameFor(settings, counting);
      frame.world.threshold = std::max(frame.world.threshold, least_threshold);
      device_.start([&](Commands it) { record(it, frame, settings.culling.occlusion); });
    }
    device_.finish();
    if (settings.culling.occlusion) targets_->history = frame.world.draw;
    if (queues_->grow(targets_->pixels())) continue;

    FrameStats stats;
    float refused = 0;
    {
      const CpuTime timer(cpu_milliseconds);
      std::ranges::transform(demand_, queues_->demand(), demand_.begin(), std::ranges::max);
      refused = pool_->want(demand_);
      stats = statistics();
    }
    if (refused >= shared::kMostUrgent) {
      throw Error(
          ErrorKind::kUsage,
          fmt::format("{}: its flattened instances have no coarser levels, and need more GPU "
                      "memory than preview::Settings::memory_budget or the device gives",
                      model_->file().name()));
    }
    constexpr float kRounding = 1.001F;
    if (refused * kRounding > least_threshold) {
      least_threshold = refused * kRounding;
    } else if (!waits || stats.missing_pages == 0) {
      pool_->request();
      stats.cpu_milliseconds = cpu_milliseconds;
      stats.pixel_error =
          std::max(settings.pixel_error, least_threshold * frame.world.look.focal_length);
      return stats;
    }
  }
} catch (const vk::SystemError& error) {
  failVulkan(error, "draw");
}

void Renderer::show(const Image& picture) try {
  resize(picture.size);
  uploadLevels(device_, image(), {&picture, 1});
} catch (const vk::SystemError& error) {
  failVulkan(error, "upload a picture");
}

Image Renderer::read() const try {
  Image result(size());
  const Buffer copy = device_.makeBuffer(std::span(result.pixels).size_bytes(), Side::kHost);
  device_.run([&](Commands commands) {
    const vk::BufferImageCopy all = {.imageSubresource = {vk::ImageAspectFlagBits::eColor, 0, 0, 1},
                                     .imageExtent = {size().width, size().height, 1}};
    commands.copyImageToBuffer(image(), vk::ImageLayout::eGeneral, copy.handle, all);
  });
  std::memcpy(result.pixels.data(), copy.mapped, copy.size);
  return result;
} catch (const vk::SystemError& error) {
  failVulkan(error, "read the picture");
}

}  // namespace meshbake::preview
