#pragma once

// Vulkan is loaded when it is first used, so that meshbake starts where there is none.

#include <vulkan/vulkan_core.h>

#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

// clang-format off
#define MESHBAKE_VULKAN_FUNCTIONS(F)                                                               \
  F(AcquireNextImageKHR) F(AllocateCommandBuffers) F(AllocateMemory) F(BeginCommandBuffer)         \
  F(BindBufferMemory) F(BindImageMemory) F(CmdBeginRendering) F(CmdBindIndexBuffer)                \
  F(CmdBindPipeline) F(CmdBlitImage) F(CmdCopyBuffer) F(CmdCopyImageToBuffer) F(CmdDispatch)       \
  F(CmdDrawIndexed) F(CmdDrawIndexedIndirectCount) F(CmdDrawMeshTasksEXT)                          \
  F(CmdDrawMeshTasksIndirectEXT) F(CmdEndRendering) F(CmdPipelineBarrier2) F(CmdPushConstants)     \
  F(CmdResetQueryPool) F(CmdSetCullMode) F(CmdSetFrontFace) F(CmdSetScissor) F(CmdSetViewport)     \
  F(CmdWriteTimestamp2) F(CreateBuffer) F(CreateCommandPool) F(CreateComputePipelines)             \
  F(CreateDebugUtilsMessengerEXT) F(CreateDevice) F(CreateFence) F(CreateGraphicsPipelines)        \
  F(CreateImage) F(CreateImageView) F(CreatePipelineLayout) F(CreateQueryPool)                     \
  F(CreateShaderModule) F(CreateSwapchainKHR) F(DestroyBuffer) F(DestroyCommandPool)               \
  F(DestroyDebugUtilsMessengerEXT) F(DestroyDevice) F(DestroyFence) F(DestroyImage)                \
  F(DestroyImageView) F(DestroyInstance) F(DestroyPipeline) F(DestroyPipelineLayout)               \
  F(DestroyQueryPool) F(DestroyShaderModule) F(DestroySurfaceKHR) F(DestroySwapchainKHR)           \
  F(DeviceWaitIdle) F(EndCommandBuffer) F(EnumerateDeviceExtensionProperties)                      \
  F(EnumeratePhysicalDevices) F(FreeMemory) F(GetBufferDeviceAddress)                              \
  F(GetBufferMemoryRequirements) F(GetDeviceQueue) F(GetImageMemoryRequirements)                   \
  F(GetPhysicalDeviceFeatures2) F(GetPhysicalDeviceFormatProperties)                               \
  F(GetPhysicalDeviceMemoryProperties) F(GetPhysicalDeviceProperties)                              \
  F(GetPhysicalDeviceProperties2) F(GetPhysicalDeviceQueueFamilyProperties)                        \
  F(GetPhysicalDeviceSurfaceCapabilitiesKHR) F(GetPhysicalDeviceSurfaceFormatsKHR)                 \
  F(GetPhysicalDeviceSurfaceSupportKHR) F(GetQueryPoolResults) F(GetSwapchainImagesKHR)            \
  F(MapMemory) F(QueuePresentKHR) F(QueueSubmit) F(ResetCommandPool) F(ResetFences)                \
  F(WaitForFences)
// clang-format on

namespace meshbake::preview {

/// Vulkan's functions without their prefix. Those of an extension that is off must not be called.
struct Api {
#define MESHBAKE_DECLARE(name) PFN_vk##name name = nullptr;
  MESHBAKE_VULKAN_FUNCTIONS(MESHBAKE_DECLARE)
#undef MESHBAKE_DECLARE
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

/// Makes an instance and loads `api` for it. Throws Error of kind kNoDevice, saying what is
/// missing.
Owned<VkInstance> createInstance(const VkInstanceCreateInfo& info, Api& api);

/// Throws Error of kind kNoDevice if the result is a failure to do `action`.
void check(VkResult result, const char* action);

/// Calls one of Vulkan's listing functions, first for the count and then for the items.
template <class Item, class Function, class... Arguments>
std::vector<Item> listOf(Function function, Arguments... arguments) {
  uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  if (count > 0) function(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

}  // namespace meshbake::preview
