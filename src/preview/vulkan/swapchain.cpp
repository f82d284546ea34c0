#include "preview/vulkan/swapchain.hpp"

#include "meshbake/error.hpp"

namespace meshbake::preview {

Swapchain::Swapchain(const Device& device)
    : device_(device), vk_(device.vk()), acquired_(device.makeFence()) {
  // Our colours are encoded already, so the format must not encode them again.
  const auto offered = listOf<VkSurfaceFormatKHR>(vk_.GetPhysicalDeviceSurfaceFormatsKHR,
                                                  device.adapter().handle, device.surface());
  for (const VkFormat format :
       {VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_A2B10G10R10_UNORM_PACK32,
        VK_FORMAT_A2R10G10B10_UNORM_PACK32}) {
    constexpr VkFormatFeatureFlags kNeeded =
        VK_FORMAT_FEATURE_BLIT_DST_BIT | VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT;
    VkFormatProperties abilities;
    vk_.GetPhysicalDeviceFormatProperties(device.adapter().handle, format, &abilities);
    const auto found = std::ranges::find(offered, format, &VkSurfaceFormatKHR::format);
    if (found == offered.end() || (abilities.optimalTilingFeatures & kNeeded) != kNeeded) continue;
    format_ = *found;
    return;
  }
  throw Error(ErrorKind::kNoDevice,
              "the driver cannot copy to images of the display's colour depth");
}

Swapchain::~Swapchain() {
  vk_.DeviceWaitIdle(device_.handle());
}

bool Swapchain::rebuild(Size size) {
  VkSurfaceCapabilitiesKHR offered;
  check(vk_.GetPhysicalDeviceSurfaceCapabilitiesKHR(device_.adapter().handle, device_.surface(),
                                                    &offered),
        "ask the display what it takes");
  if (size.width < offered.minImageExtent.width || size.width > offered.maxImageExtent.width ||
      size.height < offered.minImageExtent.height || size.height > offered.maxImageExtent.height) {
    return false;
  }
  if ((offered.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT) == 0) {
    throw Error(ErrorKind::kNoDevice, "the display takes no copied images");
  }
  check(vk_.DeviceWaitIdle(device_.handle()), "wait for the GPU");
  views_.clear();
  const VkCompositeAlphaFlagsKHR alphas = offered.supportedCompositeAlpha;
  swapchain_ = device_.make(
      vk_.CreateSwapchainKHR, vk_.DestroySwapchainKHR,
      {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
       .surface = device_.surface(),
       .minImageCount = offered.minImageCount,
       .imageFormat = format_.format,
       .imageColorSpace = format_.colorSpace,
       .imageExtent = {size.width, size.height},
       .imageArrayLayers = 1,
       .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
       .preTransform = offered.currentTransform,
       // The lowest bit is the opaque mode, where there is one.
       .compositeAlpha = static_cast<VkCompositeAlphaFlagBitsKHR>(alphas & ~(alphas - 1)),
       .presentMode = VK_PRESENT_MODE_FIFO_KHR,
       .clipped = VK_TRUE,
       .oldSwapchain = swapchain_.get()});
  images_ = listOf<VkImage>(vk_.GetSwapchainImagesKHR, device_.handle(), swapchain_.get());
  for (VkImage image : images_) views_.push_back(device_.makeView(image, format_.format));
  size_ = size;
  return true;
}

void Swapchain::drawOverlay(VkCommandBuffer commands, uint32_t index,
                            const std::function<void(VkCommandBuffer)>& overlay) const {
  const VkRenderingAttachmentInfo color = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                           .imageView = views_[index].get(),
                                           .imageLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD};
  const VkRenderingInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                .renderArea = {{0, 0}, {size_.width, size_.height}},
                                .layerCount = 1,
                                .colorAttachmentCount = 1,
                                .pColorAttachments = &color};
  vk_.CmdBeginRendering(commands, &info);
  overlay(commands);
  vk_.CmdEndRendering(commands);
}

void Swapchain::present(VkImage image, Size image_size, Size window_size,
                        const std::function<void(VkCommandBuffer)>& overlay) {
  if (window_size != size_ && !rebuild(window_size)) return;
  const auto is_stale = [&](VkResult result) {
    if (result == VK_ERROR_OUT_OF_DATE_KHR) {
      size_ = {0, 0};
      return true;
    }
    check(result, "show the picture");
    return false;
  };
  // The host waits for the image and then for the drawing, so no semaphore is needed.
  uint32_t index = 0;
  VkSwapchainKHR swapchain = swapchain_.get();
  if (is_stale(vk_.AcquireNextImageKHR(device_.handle(), swapchain, UINT64_MAX, nullptr,
                                       acquired_.get(), &index))) {
    return;
  }
  device_.await(acquired_.get());
  device_.run([&](VkCommandBuffer commands) {
    const auto corner = [](Size size) {
      return VkOffset3D{static_cast<int32_t>(size.width), static_cast<int32_t>(size.height), 1};
    };
    const VkImageSubresourceLayers layer = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    const VkImageBlit all = {layer, {{}, corner(image_size)}, layer, {{}, corner(size_)}};
    VkImage target = images_[index];
    device_.transition(commands, target, VK_IMAGE_LAYOUT_UNDEFINED,
                       VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vk_.CmdBlitImage(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, target,
                     VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &all, VK_FILTER_NEAREST);
    device_.transition(commands, target, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                       VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
    drawOverlay(commands, index, overlay);
    device_.transition(commands, target, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                       VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
  });
  const VkPresentInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                 .swapchainCount = 1,
                                 .pSwapchains = &swapchain,
                                 .pImageIndices = &index};
  is_stale(vk_.QueuePresentKHR(device_.queue(), &info));
}

}  // namespace meshbake::preview
