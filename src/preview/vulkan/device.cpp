#include "preview/vulkan/device.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

constexpr VkPipelineStageFlags2 kAllStages = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
constexpr VkAccessFlags2 kAllAccess = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT;

VkBool32 forwardMessage(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                        VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                        const VkDebugUtilsMessengerCallbackDataEXT* data, void* request) {
  static_cast<const DeviceRequest*>(request)->on_validation_message(data->pMessage);
  return VK_FALSE;
}

VkImageSubresourceRange wholeImage(bool is_depth) {
  return {is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
}

}  // namespace

Device::Device(DeviceRequest request) : request_(std::move(request)) {
  startInstance();
  if (request_.create_surface) {
    surface_ = {request_.create_surface(instance()),
                [this](VkSurfaceKHR it) { vk_.DestroySurfaceKHR(instance(), it, nullptr); }};
  }
  adapter_ = chooseAdapter(vk_, instance(), request_.name, surface());
  device_ = createDevice(vk_, adapter_, surface() != nullptr);
  vk_.GetDeviceQueue(handle(), adapter_.queue_family, 0, &queue_);
  command_pool_ = make(vk_.CreateCommandPool, vk_.DestroyCommandPool,
                       {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                        .queueFamilyIndex = adapter_.queue_family});
  const VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = command_pool_.get(),
                                            .commandBufferCount = 1};
  check(vk_.AllocateCommandBuffers(handle(), &info, &commands_), "make a command buffer");
  fence_ = makeFence();
}

void Device::startInstance() {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .pApplicationName = "meshbake",
                                         .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pApplicationInfo = &application};
  std::vector<const char*> extensions = request_.surface_extensions;
  const char* const layer = "VK_LAYER_KHRONOS_validation";
  const VkBool32 on = VK_TRUE;
  const VkLayerSettingEXT setting = {layer, "validate_sync", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1,
                                     &on};
  const VkLayerSettingsCreateInfoEXT settings = {VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
                                                 nullptr, 1, &setting};
  if (request_.on_validation_message) {
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    extensions.push_back(VK_EXT_LAYER_SETTINGS_EXTENSION_NAME);
    info.pNext = &settings;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &layer;
  }
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();
  instance_ = createInstance(info, vk_);
  if (!request_.on_validation_message) return;

  const VkDebugUtilsMessengerCreateInfoEXT listener = {
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = forwardMessage,
      .pUserData = &request_};
  VkDebugUtilsMessengerEXT messenger = nullptr;
  check(vk_.CreateDebugUtilsMessengerEXT(instance(), &listener, nullptr, &messenger),
        "listen to the validation layers");
  messenger_ = {messenger, [this](VkDebugUtilsMessengerEXT it) {
                  vk_.DestroyDebugUtilsMessengerEXT(instance(), it, nullptr);
                }};
}

Owned<VkDeviceMemory> Device::allocate(const VkMemoryRequirements& needs, Side side) const {
  constexpr VkMemoryPropertyFlags kMappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkMemoryPropertyFlags essential = side == Side::kHost ? kMappable : 0;
  const VkMemoryPropertyFlags better = side == Side::kHost ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                                           : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  const VkMemoryAllocateFlagsInfo addressable = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
      .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  for (const VkMemoryPropertyFlags wanted : {essential | better, essential}) {
    for (uint32_t i = 0; i < adapter_.memory.memoryTypeCount; ++i) {
      const VkMemoryType& type = adapter_.memory.memoryTypes[i];
      if ((needs.memoryTypeBits >> i & 1) != 0 && (type.propertyFlags & wanted) == wanted &&
          needs.size <= adapter_.memory.memoryHeaps[type.heapIndex].size) {
        try {
          return make(vk_.AllocateMemory, vk_.FreeMemory,
                      {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressable, needs.size, i});
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): another heap may have room.
        }
      }
    }
  }
  throw Error(ErrorKind::kNoDevice,
              fmt::format("{} has no memory for {} bytes; see preview::Settings::memory_budget",
                          adapter_.name, needs.size));
}

void Device::reserve(Buffer& buffer, uint64_t bytes, Side side) const {
  if (buffer.handle && bytes <= buffer.size) return;
  if (bytes > adapter_.max_buffer_bytes) {
    throw Error(ErrorKind::kNoDevice, fmt::format("{} cannot make a buffer of {} bytes, only of {}",
                                                  adapter_.name, bytes, adapter_.max_buffer_bytes));
  }
  // A buffer that has grown once is likely to again.
  const uint64_t slack = buffer.handle ? bytes / 4 : 0;
  const uint64_t size = std::clamp<uint64_t>(bytes + slack, 256, adapter_.max_buffer_bytes);
  buffer = {};
  VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  if (side == Side::kGpu) {
    usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
             VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
  }
  Buffer made{.size = size};
  made.handle = make(vk_.CreateBuffer, vk_.DestroyBuffer,
                     {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage});
  VkMemoryRequirements needs;
  vk_.GetBufferMemoryRequirements(handle(), made.handle.get(), &needs);
  made.memory = allocate(needs, side);
  check(vk_.BindBufferMemory(handle(), made.handle.get(), made.memory.get(), 0), "bind memory");
  if (side == Side::kGpu) {
    const VkBufferDeviceAddressInfo info = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                            made.handle.get()};
    made.address = vk_.GetBufferDeviceAddress(handle(), &info);
  } else {
    void* mapped = nullptr;
    check(vk_.MapMemory(handle(), made.memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped), "map memory");
    made.mapped = static_cast<std::byte*>(mapped);
  }
  buffer = std::move(made);
}

Attachment Device::makeAttachment(Size size, VkFormat format) const {
  const VkImageUsageFlags usage =
      format == kDepthFormat
          ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
          : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
  Attachment made;
  made.image = make(vk_.CreateImage, vk_.DestroyImage,
                    {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                     .imageType = VK_IMAGE_TYPE_2D,
                     .format = format,
                     .extent = {size.width, size.height, 1},
                     .mipLevels = 1,
                     .arrayLayers = 1,
                     .samples = VK_SAMPLE_COUNT_1_BIT,
                     .usage = usage});
  VkMemoryRequirements needs;
  vk_.GetImageMemoryRequirements(handle(), made.image.get(), &needs);
  made.memory = allocate(needs, Side::kGpu);
  check(vk_.BindImageMemory(handle(), made.image.get(), made.memory.get(), 0), "bind memory");
  made.view = makeView(made.image.get(), format);
  return made;
}

Owned<VkImageView> Device::makeView(VkImage image, VkFormat format) const {
  return make(vk_.CreateImageView, vk_.DestroyImageView,
              {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
               .image = image,
               .viewType = VK_IMAGE_VIEW_TYPE_2D,
               .format = format,
               .subresourceRange = wholeImage(format == kDepthFormat)});
}

Owned<VkFence> Device::makeFence() const {
  return make(vk_.CreateFence, vk_.DestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
}

void Device::await(VkFence fence) const {
  check(vk_.WaitForFences(handle(), 1, &fence, VK_TRUE, UINT64_MAX), "wait for the GPU");
  check(vk_.ResetFences(handle(), 1, &fence), "reset a fence");
}

void Device::run(const std::function<void(VkCommandBuffer)>& record) const {
  check(vk_.ResetCommandPool(handle(), command_pool_.get(), 0), "record commands");
  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                          .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vk_.BeginCommandBuffer(commands_, &begin), "record commands");
  record(commands_);
  barrier(commands_);
  check(vk_.EndCommandBuffer(commands_), "record commands");
  const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &commands_};
  check(vk_.QueueSubmit(queue_, 1, &submit, fence_.get()), "submit commands");
  await(fence_.get());
}

void Device::barrier(VkCommandBuffer commands) const {
  const VkMemoryBarrier2 memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                   .srcStageMask = kAllStages,
                                   .srcAccessMask = kAllAccess,
                                   .dstStageMask = kAllStages | VK_PIPELINE_STAGE_2_HOST_BIT,
                                   .dstAccessMask = kAllAccess};
  const VkDependencyInfo info = {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                 .memoryBarrierCount = 1,
                                 .pMemoryBarriers = &memory};
  vk_.CmdPipelineBarrier2(commands, &info);
}

void Device::transition(VkCommandBuffer commands, VkImage image, VkImageLayout from,
                        VkImageLayout to) const {
  const VkImageMemoryBarrier2 change = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
      .srcStageMask = kAllStages,
      .srcAccessMask = kAllAccess,
      .dstStageMask = kAllStages,
      .dstAccessMask = kAllAccess,
      .oldLayout = from,
      .newLayout = to,
      .image = image,
      .subresourceRange = wholeImage(to == VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL)};
  const VkDependencyInfo info = {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                 .imageMemoryBarrierCount = 1,
                                 .pImageMemoryBarriers = &change};
  vk_.CmdPipelineBarrier2(commands, &info);
}

}  // namespace meshbake::preview
