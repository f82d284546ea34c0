#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "preview/image.hpp"
#include "preview/vulkan/page_pool.hpp"
#include "preview/vulkan/passes.hpp"
#include "preview/vulkan/textures.hpp"

namespace meshbake::preview {

/// Counting what is culled takes GPU time of its own.
enum class Counting : uint8_t { kOff, kOn };

enum class Waiting : uint8_t {
  kForPages,
  kNever  ///< Coarser levels stand in for the pages that FrameStats::missing_pages counts.
};

/// Draws into an image of its own, one frame at a time. Every failure is an Error.
class Renderer {
 public:
  explicit Renderer(const Device& device) : device_(device) {}

  /// The model must live until the next one is set, or the renderer is destroyed.
  void setModel(const Model& model);

  /// Draws a frame and waits for the GPU. If the pages that it needs exceed the memory budget, it
  /// raises the pixel error until they fit, and throws if they never do.
  FrameStats draw(const Settings& settings, Counting counting = Counting::kOn,
                  Waiting waiting = Waiting::kForPages);
  /// Puts a picture in place of the last frame.
  void show(const Image& picture);

  /// The last frame.
  [[nodiscard]] Image read() const;
  [[nodiscard]] vk::Image image() const { return targets_->picture.handle; }
  [[nodiscard]] Size size() const { return targets_->size; }

 private:
  void resize(Size size);
  void prepare(const Settings& settings);
  [[nodiscard]] shared::GpuFrame frameFor(const Settings& settings, Counting counting);
  void record(Commands commands, const shared::GpuFrame& frame, bool keeps_history);
  [[nodiscard]] FrameStats statistics() const;

  const Device& device_;
  const Model* model_ = nullptr;
  Buffer uniforms_;
  vk::raii::QueryPool timestamps_ = nullptr;
  std::optional<GpuTextures> textures_;
  std::optional<Pipelines> pipelines_;
  std::optional<Targets> targets_;
  bool is_described_ = false;  ///< Whether the pipelines know these textures and targets.
  std::optional<ResidentScene> scene_;
  std::optional<Queues> queues_;
  std::vector<uint32_t> packed_words_;
  std::optional<PagePool> pool_;
  /// The greatest demand for each page in all frames with these settings. What is hidden changes as
  /// pages arrive, so the demand of single frames might never settle.
  std::vector<float> demand_;
  std::optional<Settings> demand_settings_;
};

}  // namespace meshbake::preview
