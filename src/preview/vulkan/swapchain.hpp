#pragma once

#include <functional>
#include <vector>

#include "preview/vulkan/device.hpp"

namespace meshbake::preview {

/// Shows images on the device's surface, and follows its size. Every failure is an Error of kind
/// kNoDevice.
class Swapchain {
 public:
  explicit Swapchain(const Device& device);
  ~Swapchain();
  Swapchain(const Swapchain&) = delete;
  Swapchain& operator=(const Swapchain&) = delete;

  [[nodiscard]] VkFormat format() const { return static_cast<VkFormat>(format_.format); }

  /// Shows `image` under what `overlay` draws. Shows nothing if the window is not of `window_size`
  /// any more.
  void present(vk::Image image, Size image_size, Size window_size,
               const std::function<void(VkCommandBuffer)>& overlay);

 private:
  bool rebuild(Size size);
  void compose(Commands commands, vk::Image image, Size image_size, uint32_t index,
               const std::function<void(VkCommandBuffer)>& overlay) const;

  const Device& device_;
  vk::SurfaceFormatKHR format_;
  vk::raii::Fence acquired_;
  vk::raii::SwapchainKHR swapchain_ = nullptr;
  Size size_{0, 0};  ///< Zero if the swapchain must be made anew.
  std::vector<vk::Image> images_;
  std::vector<vk::raii::ImageView> views_;
};

}  // namespace meshbake::preview
