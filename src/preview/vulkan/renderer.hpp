#pragma once

#include <optional>

#include "preview/image.hpp"
#include "preview/vulkan/pipelines.hpp"
#include "preview/vulkan/work_list.hpp"

namespace meshbake::preview {

/// Counting what is culled takes GPU time of its own.
enum class Counting : uint8_t { kOff, kOn };

/// Throws Error of kind kNoDevice if the settings ask for what the device cannot do.
void checkSupport(const Adapter& adapter, const Settings& settings);

/// Draws into an image of its own, one frame at a time.
class Renderer {
 public:
  explicit Renderer(const Device& device);

  /// The model must live as long as it is drawn.
  void setModel(const Model& model);

  /// Loads the pages that the frame needs, draws it and waits. If the pages exceed the memory
  /// budget, it raises the pixel error until they fit, and throws Error if they never do.
  FrameStats draw(const Settings& settings, Counting counting = Counting::kOn);

  /// The last frame. On the GPU it is in the layout for transfers from it.
  [[nodiscard]] Image read();
  [[nodiscard]] VkImage image() const { return color_.image.get(); }
  [[nodiscard]] Size size() const { return size_; }

 private:
  struct Layout;

  Frame frameWithinBudget(Settings& settings) const;
  Layout stage(const Frame& frame, const WorkList& work, Path path);
  void resize(Size size);
  void record(VkCommandBuffer commands, const WorkList& work, const Layout& layout,
              const Variant& variant);
  void beginRendering(VkCommandBuffer commands) const;
  void drawBatches(VkCommandBuffer commands, const WorkList& work, const Layout& layout,
                   const Variant& variant);
  [[nodiscard]] double elapsedMilliseconds() const;

  const Device& device_;
  const Api& vk_;
  Pipelines pipelines_;
  Owned<VkQueryPool> timestamps_;
  const Model* model_ = nullptr;
  std::optional<PagePool> pool_;
  Buffer groups_;
  Buffer frame_;     ///< See Layout.
  Buffer transfer_;  ///< On the host.
  Size size_{0, 0};
  Attachment color_, depth_;
};

}  // namespace meshbake::preview
