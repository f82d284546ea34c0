#pragma once

// What a program asks of a device and learns about it, without the weight of Vulkan-Hpp.

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "preview/settings.hpp"

namespace meshbake::preview {

struct DeviceRequest {
  std::string name;  ///< A part of the device's name; empty for the best one.
  /// If set, the validation layers run, and this gets each of their warnings and errors.
  std::function<void(std::string_view)> on_validation_message;
  /// For a window: the instance extensions that it needs, and how to make its surface.
  std::vector<const char*> surface_extensions;
  std::function<VkSurfaceKHR(VkInstance)> create_surface;
};

/// A physical device that can draw the preview. A limit that the preview does not ask about is
/// used only up to the least that Vulkan guarantees.
struct Adapter {
  VkPhysicalDevice handle = nullptr;
  std::string name;
  VkPhysicalDeviceType type{};
  Abilities abilities;
  uint32_t queue_family = 0;
  uint32_t timestamp_bits = 0;  ///< 0 if the queue has no timestamps.
  uint32_t mesh_group_size = 0;
  uint32_t mesh_subgroups = 0;  ///< The most in a workgroup of that size.
  uint64_t max_buffer_bytes = 0;
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceMemoryProperties memory{};

  [[nodiscard]] bool isSoftware() const { return type == VK_PHYSICAL_DEVICE_TYPE_CPU; }
  /// A task stage gains nothing over a compute pass on NVIDIA's GPUs, and is slow on AMD's.
  [[nodiscard]] Path bestPath() const {
    return abilities.mesh_shaders ? Path::kMesh : Path::kCluster;
  }
};

/// Throws Error of kind kNoDevice if the settings ask for what the device cannot do.
void checkSupport(const Adapter& adapter, const Settings& settings);

}  // namespace meshbake::preview
