#include "preview/vulkan/swapchain.hpp"

#include <algorithm>
#include <array>

#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

/// Our colours are encoded already, so the format must not encode them again.
vk::SurfaceFormatKHR chooseFormat(const Device& device) {
  const auto offered = device.physical().getSurfaceFormatsKHR(device.surface());
  constexpr auto kNeeded =
      vk::FormatFeatureFlagBits::eBlitDst | vk::FormatFeatureFlagBits::eColorAttachmentBlend;
  using enum vk::Format;
  for (const vk::Format format :
       {eB8G8R8A8Unorm, eR8G8B8A8Unorm, eA2B10G10R10UnormPack32, eA2R10G10B10UnormPack32}) {
    const auto found = std::ranges::find(offered, format, &vk::SurfaceFormatKHR::format);
    const auto features = device.physical().getFormatProperties(format).optimalTilingFeatures;
    if (found != offered.end() && (features & kNeeded) == kNeeded) return *found;
  }
  throw Error(ErrorKind::kNoDevice,
              "the driver cannot copy to images of the display's colour depth");
}

}  // namespace

Swapchain::Swapchain(const Device& device) try
    : device_(device), format_(chooseFormat(device)), acquired_(device.handle().createFence({})) {
} catch (const vk::SystemError& error) {
  failVulkan(error, "ask the display what it takes");
}

Swapchain::~Swapchain() {
  // Unlike waitIdle(), this does not throw for a device that is lost.
  device_.handle().getDispatcher()->vkDeviceWaitIdle(*device_.handle());
}

bool Swapchain::rebuild(Size size) {
  const auto offered = device_.physical().getSurfaceCapabilitiesKHR(device_.surface());
  if (size.width < offered.minImageExtent.width || size.width > offered.maxImageExtent.width ||
      size.height < offered.minImageExtent.height || size.height > offered.maxImageExtent.height) {
    return false;
  }
  using enum vk::ImageUsageFlagBits;
  if (!(offered.supportedUsageFlags & eTransferDst)) {
    throw Error(ErrorKind::kNoDevice, "the display takes no copied images");
  }
  device_.handle().waitIdle();
  views_.clear();
  const auto alphas = static_cast<uint32_t>(offered.supportedCompositeAlpha);
  swapchain_ = device_.handle().createSwapchainKHR(
      {.surface = device_.surface(),
       .minImageCount = offered.minImageCount,
       .imageFormat = format_.format,
       .imageColorSpace = format_.colorSpace,
       .imageExtent = {size.width, size.height},
       .imageArrayLayers = 1,
       .imageUsage = eColorAttachment | eTransferDst,
       .preTransform = offered.currentTransform,
       // The lowest bit is the opaque mode, where there is one.
       .compositeAlpha = static_cast<vk::CompositeAlphaFlagBitsKHR>(alphas & ~(alphas - 1)),
       .presentMode = vk::PresentModeKHR::eFifo,
       .clipped = vk::True,
       .oldSwapchain = swapchain_});
  images_ = swapchain_.getImages();
  for (const vk::Image image : images_) views_.push_back(device_.makeView(image, format_.format));
  size_ = size;
  return true;
}

void Swapchain::compose(Commands commands, vk::Image image, Size image_size, uint32_t index,
                        const std::function<void(VkCommandBuffer)>& overlay) const {
  const auto corners = [](Size size) {
    return std::array{vk::Offset3D{}, vk::Offset3D{static_cast<int32_t>(size.width),
                                                   static_cast<int32_t>(size.height), 1}};
  };
  const auto change = [&](vk::ImageLayout from, vk::ImageLayout to) {
    transition(commands, images_[index], format_.format, from, to);
  };
  using enum vk::ImageLayout;
  const vk::ImageSubresourceLayers layer = {vk::ImageAspectFlagBits::eColor, 0, 0, 1};
  change(eUndefined, eTransferDstOptimal);
  commands.blitImage(image, eGeneral, images_[index], eTransferDstOptimal,
                     vk::ImageBlit{layer, corners(image_size), layer, corners(size_)},
                     vk::Filter::eLinear);
  change(eTransferDstOptimal, eColorAttachmentOptimal);
  const vk::RenderingAttachmentInfo color = {.imageView = views_[index],
                                             .imageLayout = eColorAttachmentOptimal};
  commands.beginRendering({.renderArea = {{0, 0}, {size_.width, size_.height}},
                           .layerCount = 1,
                           .colorAttachmentCount = 1,
                           .pColorAttachments = &color});
  overlay(*commands);
  commands.endRendering();
  change(eColorAttachmentOptimal, ePresentSrcKHR);
}

void Swapchain::present(vk::Image image, Size image_size, Size window_size,
                        const std::function<void(VkCommandBuffer)>& overlay) try {
  if (window_size != size_ && !rebuild(window_size)) return;
  // The host waits for the image and then for the drawing, so no semaphore is needed.
  auto acquired = swapchain_.acquireNextImage(UINT64_MAX, nullptr, acquired_);
  if (acquired.result != vk::Result::eErrorOutOfDateKHR) {
    const uint32_t index = acquired.value;
    device_.await(acquired_);
    device_.run([&](Commands commands) { compose(commands, image, image_size, index, overlay); });
    acquired.result = device_.queue().presentKHR(
        {.swapchainCount = 1, .pSwapchains = &*swapchain_, .pImageIndices = &index});
  }
  if (acquired.result == vk::Result::eErrorOutOfDateKHR) size_ = {0, 0};
} catch (const vk::SystemError& error) {
  failVulkan(error, "show the picture");
}

}  // namespace meshbake::preview
