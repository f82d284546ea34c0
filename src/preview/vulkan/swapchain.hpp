#pragma once

#include <functional>
#include <vector>

#include "preview/vulkan/device.hpp"

namespace meshbake::preview {

/// Shows images on the device's surface, and follows its size.
class Swapchain {
 public:
  explicit Swapchain(const Device& device);
  ~Swapchain();
  Swapchain(const Swapchain&) = delete;
  Swapchain& operator=(const Swapchain&) = delete;

  [[nodiscard]] VkFormat format() const { return format_.format; }

  /// Shows `image`, which is ready for transfers, under what `overlay` draws. Shows nothing if the
  /// window is not of `window_size` any more.
  void present(VkImage image, Size image_size, Size window_size,
               const std::function<void(VkCommandBuffer)>& overlay);

 private:
  bool rebuild(Size size);
  void drawOverlay(VkCommandBuffer commands, uint32_t index,
                   const std::function<void(VkCommandBuffer)>& overlay) const;

  const Device& device_;
  const Api& vk_;
  VkSurfaceFormatKHR format_{};
  Owned<VkFence> acquired_;
  Owned<VkSwapchainKHR> swapchain_;
  Size size_{0, 0};  ///< Zero if the swapchain must be made anew.
  std::vector<VkImage> images_;
  std::vector<Owned<VkImageView>> views_;
};

}  // namespace meshbake::preview
