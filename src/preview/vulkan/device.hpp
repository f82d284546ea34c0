#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "preview/vulkan/features.hpp"

namespace meshbake::preview {

struct Buffer {
  vk::raii::DeviceMemory memory = nullptr;
  vk::raii::Buffer handle = nullptr;
  uint64_t size = 0;
  vk::DeviceAddress address = 0;  ///< Of a buffer on the GPU.
  std::byte* mapped = nullptr;    ///< Of a buffer on the host.
};

/// An image on the GPU. All of ours stay in the general layout.
struct GpuImage {
  vk::raii::DeviceMemory memory = nullptr;
  vk::raii::Image handle = nullptr;
  vk::raii::ImageView view = nullptr;
  uint64_t bytes = 0;
};

enum class Side : uint8_t { kGpu, kHost };

/// A Vulkan device with one queue, whose work is always waited for. It must outlive all that it
/// makes. Its constructor throws Error of kind kNoDevice; the rest may also throw vk::SystemError.
class Device {
 public:
  explicit Device(DeviceRequest request = {});
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  [[nodiscard]] const Adapter& adapter() const { return adapter_; }
  [[nodiscard]] VkInstance instance() const { return *instance_; }
  [[nodiscard]] vk::SurfaceKHR surface() const { return surface_; }
  [[nodiscard]] const vk::raii::PhysicalDevice& physical() const { return physical_; }
  [[nodiscard]] const vk::raii::Device& handle() const { return device_; }
  [[nodiscard]] const vk::raii::Queue& queue() const { return queue_; }

  [[nodiscard]] Buffer makeBuffer(uint64_t bytes, Side side) const;
  /// A buffer on the GPU that holds `bytes`.
  [[nodiscard]] Buffer upload(std::span<const std::byte> bytes) const;
  [[nodiscard]] GpuImage makeImage(Size size, vk::Format format, vk::ImageUsageFlags usage,
                                   uint32_t levels = 1) const;
  [[nodiscard]] vk::raii::ImageView makeView(vk::Image image, vk::Format format) const;

  /// Records commands and starts them. After finish(), the host and later commands see what they
  /// wrote.
  void start(const std::function<void(Commands)>& record) const;
  void finish() const { await(fence_); }
  void run(const std::function<void(Commands)>& record) const {
    start(record);
    finish();
  }
  /// Waits for a fence, and resets it.
  void await(vk::Fence fence) const;

 private:
  void startInstance();
  [[nodiscard]] vk::raii::DeviceMemory allocate(const vk::MemoryRequirements& needs,
                                                Side side) const;

  DeviceRequest request_;
  vk::raii::Context context_ = loadVulkan();
  vk::raii::Instance instance_ = nullptr;
  vk::raii::DebugUtilsMessengerEXT messenger_ = nullptr;
  vk::raii::SurfaceKHR surface_ = nullptr;
  Adapter adapter_;
  vk::raii::PhysicalDevice physical_ = nullptr;
  vk::raii::Device device_ = nullptr;
  vk::raii::Queue queue_ = nullptr;
  vk::raii::CommandPool command_pool_ = nullptr;
  vk::raii::CommandBuffer commands_ = nullptr;
  vk::raii::Fence fence_ = nullptr;
};

/// Each makes all later commands wait for all earlier ones. The validation layers do not follow
/// device addresses, and would miss no barrier for those.
void barrier(Commands commands);
void transition(Commands commands, vk::Image image, vk::Format format, vk::ImageLayout from,
                vk::ImageLayout to);

}  // namespace meshbake::preview
