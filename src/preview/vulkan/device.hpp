#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "preview/vulkan/adapter.hpp"

namespace meshbake::preview {

struct DeviceRequest {
  std::string name;  ///< A part of the device's name; empty for the best one.
  /// If set, the validation layers run, and this gets each of their warnings and errors.
  std::function<void(std::string_view)> on_validation_message;
  /// For a window: the instance extensions that it needs, and how to make its surface.
  std::vector<const char*> surface_extensions;
  std::function<VkSurfaceKHR(VkInstance)> create_surface;
};

struct Buffer {
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> handle;
  uint64_t size = 0;
  VkDeviceAddress address = 0;  ///< Of a buffer on the GPU.
  std::byte* mapped = nullptr;  ///< Of a buffer on the host.
};

struct Attachment {
  Owned<VkDeviceMemory> memory;
  Owned<VkImage> image;
  Owned<VkImageView> view;
};

enum class Side : uint8_t { kGpu, kHost };

/// A Vulkan device with one queue, whose work is always waited for. Every failure is an Error of
/// kind kNoDevice. It must outlive all that it makes.
class Device {
 public:
  explicit Device(DeviceRequest request = {});
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  [[nodiscard]] const Api& vk() const { return vk_; }
  [[nodiscard]] const Adapter& adapter() const { return adapter_; }
  [[nodiscard]] VkInstance instance() const { return instance_.get(); }
  [[nodiscard]] VkSurfaceKHR surface() const { return surface_.get(); }
  [[nodiscard]] VkDevice handle() const { return device_.get(); }
  [[nodiscard]] VkQueue queue() const { return queue_; }

  template <class Info, class Handle>
  using Create = VkResult (*)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*);
  template <class Handle>
  using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

  template <class Handle>
  [[nodiscard]] Owned<Handle> own(Handle object, Destroy<Handle> destroy) const {
    return {object, [device = handle(), destroy](Handle it) { destroy(device, it, nullptr); }};
  }

  template <class Info, class Handle>
  [[nodiscard]] Owned<Handle> make(Create<Info, Handle> create, Destroy<Handle> destroy,
                                   const std::type_identity_t<Info>& info) const {
    Handle object = nullptr;
    check(create(handle(), &info, nullptr, &object), "make a Vulkan object");
    return own(object, destroy);
  }

  /// Replaces a buffer that is smaller than `bytes`; its content is then lost.
  void reserve(Buffer& buffer, uint64_t bytes, Side side) const;
  [[nodiscard]] Attachment makeAttachment(Size size, VkFormat format) const;
  [[nodiscard]] Owned<VkImageView> makeView(VkImage image, VkFormat format) const;
  [[nodiscard]] Owned<VkFence> makeFence() const;
  /// Waits for a fence, and resets it.
  void await(VkFence fence) const;

  /// Records commands, runs them and waits. What they wrote is then visible to the host and to
  /// later commands.
  void run(const std::function<void(VkCommandBuffer)>& record) const;

  /// Each makes all later commands wait for all earlier ones.
  void barrier(VkCommandBuffer commands) const;
  void transition(VkCommandBuffer commands, VkImage image, VkImageLayout from,
                  VkImageLayout to) const;

 private:
  void startInstance();
  [[nodiscard]] Owned<VkDeviceMemory> allocate(const VkMemoryRequirements& needs, Side side) const;

  DeviceRequest request_;
  Api vk_;
  Owned<VkInstance> instance_;
  Owned<VkDebugUtilsMessengerEXT> messenger_;
  Owned<VkSurfaceKHR> surface_;
  Adapter adapter_;
  Owned<VkDevice> device_;
  VkQueue queue_ = nullptr;
  Owned<VkCommandPool> command_pool_;
  VkCommandBuffer commands_ = nullptr;
  Owned<VkFence> fence_;
};

}  // namespace meshbake::preview
