#include "preview/vulkan/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

constexpr auto kAllStages = vk::PipelineStageFlagBits2::eAllCommands;
constexpr auto kAllAccess = vk::AccessFlagBits2::eMemoryRead | vk::AccessFlagBits2::eMemoryWrite;

VKAPI_ATTR vk::Bool32 VKAPI_CALL
forwardMessage(vk::DebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
               vk::DebugUtilsMessageTypeFlagsEXT /*types*/,
               const vk::DebugUtilsMessengerCallbackDataEXT* data, void* request) {
  static_cast<const DeviceRequest*>(request)->on_validation_message(data->pMessage);
  return vk::False;
}

vk::ImageSubresourceRange wholeImage(vk::Format format) {
  using enum vk::ImageAspectFlagBits;
  return {format == kDepthFormat ? eDepth : eColor, 0, vk::RemainingMipLevels, 0, 1};
}

}  // namespace

Device::Device(DeviceRequest request) try : request_(std::move(request)) {
  startInstance();
  if (request_.create_surface) surface_ = {instance_, request_.create_surface(instance())};
  adapter_ = chooseAdapter(instance_, request_.name, surface_);
  physical_ = {instance_, adapter_.handle};
  device_ = createDevice(physical_, adapter_, static_cast<bool>(surface()));
  queue_ = device_.getQueue(adapter_.queue_family, 0);
  command_pool_ = device_.createCommandPool({.queueFamilyIndex = adapter_.queue_family});
  commands_ = std::move(
      device_.allocateCommandBuffers({.commandPool = command_pool_, .commandBufferCount = 1})[0]);
  fence_ = device_.createFence({});
} catch (const vk::SystemError& error) {
  failVulkan(error, "start Vulkan");
}

void Device::startInstance() {
  const vk::ApplicationInfo application = {.pApplicationName = "meshbake",
                                           .apiVersion = vk::ApiVersion13};
  vk::InstanceCreateInfo info = {.pApplicationInfo = &application};
  std::vector<const char*> extensions = request_.surface_extensions;
  const char* const layer = "VK_LAYER_KHRONOS_validation";
  const vk::Bool32 on = vk::True;
  const vk::LayerSettingEXT setting = {layer, "validate_sync", vk::LayerSettingTypeEXT::eBool32, 1,
                                       &on};
  const vk::LayerSettingsCreateInfoEXT settings = {.settingCount = 1, .pSettings = &setting};
  if (request_.on_validation_message) {
    extensions.push_back(vk::EXTDebugUtilsExtensionName);
    extensions.push_back(vk::EXTLayerSettingsExtensionName);
    info.pNext = &settings;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &layer;
  }
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();
  instance_ = context_.createInstance(info);
  if (!request_.on_validation_message) return;

  using Severity = vk::DebugUtilsMessageSeverityFlagBitsEXT;
  using Type = vk::DebugUtilsMessageTypeFlagBitsEXT;
  messenger_ = instance_.createDebugUtilsMessengerEXT(
      {.messageSeverity = Severity::eWarning | Severity::eError,
       .messageType = Type::eValidation | Type::ePerformance,
       .pfnUserCallback = forwardMessage,
       .pUserData = &request_});
}

vk::raii::DeviceMemory Device::allocate(const vk::MemoryRequirements& needs, Side side) const {
  constexpr VkMemoryPropertyFlags kMappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkMemoryPropertyFlags essential = side == Side::kHost ? kMappable : 0;
  const VkMemoryPropertyFlags better = side == Side::kHost ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                                           : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  const vk::MemoryAllocateFlagsInfo addressable = {.flags =
                                                       vk::MemoryAllocateFlagBits::eDeviceAddress};
  for (const VkMemoryPropertyFlags wanted : {essential | better, essential}) {
    for (uint32_t i = 0; i < adapter_.memory.memoryTypeCount; ++i) {
      const VkMemoryType& type = adapter_.memory.memoryTypes[i];
      if ((needs.memoryTypeBits >> i & 1) == 0 || (type.propertyFlags & wanted) != wanted ||
          needs.size > adapter_.memory.memoryHeaps[type.heapIndex].size) {
        continue;
      }
      try {
        return device_.allocateMemory(
            {.pNext = &addressable, .allocationSize = needs.size, .memoryTypeIndex = i});
      } catch (const vk::SystemError&) {  // NOLINT(bugprone-empty-catch): try another heap.
      }
    }
  }
  throw Error(ErrorKind::kNoDevice,
              fmt::format("{} has no memory for {} bytes; see preview::Settings::memory_budget",
                          adapter_.name, needs.size));
}

Buffer Device::makeBuffer(uint64_t bytes, Side side) const {
  if (bytes > adapter_.max_buffer_bytes) {
    throw Error(ErrorKind::kNoDevice, fmt::format("{} cannot make a buffer of {} bytes, only of {}",
                                                  adapter_.name, bytes, adapter_.max_buffer_bytes));
  }
  using enum vk::BufferUsageFlagBits;
  vk::BufferUsageFlags usage = eTransferSrc | eTransferDst;
  if (side == Side::kGpu) {
    usage |=
        eStorageBuffer | eUniformBuffer | eShaderDeviceAddress | eIndexBuffer | eIndirectBuffer;
  }
  Buffer made{.size = std::max<uint64_t>(bytes, sizeof(uint32_t))};  // None may be empty.
  made.handle = device_.createBuffer({.size = made.size, .usage = usage});
  made.memory = allocate(made.handle.getMemoryRequirements(), side);
  made.handle.bindMemory(made.memory, 0);
  if (side == Side::kGpu) {
    made.address = device_.getBufferAddress({.buffer = made.handle});
  } else {
    made.mapped = static_cast<std::byte*>(made.memory.mapMemory(0, vk::WholeSize));
  }
  return made;
}

Buffer Device::upload(std::span<const std::byte> bytes) const {
  const Buffer staging = makeBuffer(bytes.size(), Side::kHost);
  std::ranges::copy(bytes, staging.mapped);
  Buffer made = makeBuffer(bytes.size(), Side::kGpu);
  run([&](Commands commands) {
    commands.copyBuffer(staging.handle, made.handle, vk::BufferCopy{.size = made.size});
  });
  return made;
}

GpuImage Device::makeImage(Size size, vk::Format format, vk::ImageUsageFlags usage,
                           uint32_t levels) const {
  GpuImage made;
  made.handle = device_.createImage({.imageType = vk::ImageType::e2D,
                                     .format = format,
                                     .extent = {size.width, size.height, 1},
                                     .mipLevels = levels,
                                     .arrayLayers = 1,
                                     .usage = usage});
  const vk::MemoryRequirements needs = made.handle.getMemoryRequirements();
  made.bytes = needs.size;
  made.memory = allocate(needs, Side::kGpu);
  made.handle.bindMemory(made.memory, 0);
  made.view = makeView(made.handle, format);
  run([&](Commands commands) {
    transition(commands, made.handle, format, vk::ImageLayout::eUndefined,
               vk::ImageLayout::eGeneral);
  });
  return made;
}

vk::raii::ImageView Device::makeView(vk::Image image, vk::Format format) const {
  return device_.createImageView({.image = image,
                                  .viewType = vk::ImageViewType::e2D,
                                  .format = format,
                                  .subresourceRange = wholeImage(format)});
}

void Device::start(const std::function<void(Commands)>& record) const {
  command_pool_.reset();
  commands_.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  record(commands_);
  const vk::MemoryBarrier2 to_host = {
      .srcStageMask = kAllStages,
      .srcAccessMask = kAllAccess,
      .dstStageMask = kAllStages | vk::PipelineStageFlagBits2::eHost,
      .dstAccessMask = kAllAccess};
  commands_.pipelineBarrier2({.memoryBarrierCount = 1, .pMemoryBarriers = &to_host});
  commands_.end();
  queue_.submit(vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &*commands_}, fence_);
}

void Device::await(vk::Fence fence) const {
  static_cast<void>(device_.waitForFences(fence, vk::True, UINT64_MAX));  // It cannot time out.
  device_.resetFences(fence);
}

void barrier(Commands commands) {
  const vk::MemoryBarrier2 memory = {.srcStageMask = kAllStages,
                                     .srcAccessMask = kAllAccess,
                                     .dstStageMask = kAllStages,
                                     .dstAccessMask = kAllAccess};
  commands.pipelineBarrier2({.memoryBarrierCount = 1, .pMemoryBarriers = &memory});
}

void transition(Commands commands, vk::Image image, vk::Format format, vk::ImageLayout from,
                vk::ImageLayout to) {
  const vk::ImageMemoryBarrier2 change = {.srcStageMask = kAllStages,
                                          .srcAccessMask = kAllAccess,
                                          .dstStageMask = kAllStages,
                                          .dstAccessMask = kAllAccess,
                                          .oldLayout = from,
                                          .newLayout = to,
                                          .image = image,
                                          .subresourceRange = wholeImage(format)};
  commands.pipelineBarrier2({.imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &change});
}

}  // namespace meshbake::preview
