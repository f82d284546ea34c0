#pragma once

#include <string>
#include <string_view>

#include "preview/settings.hpp"
#include "preview/vulkan/api.hpp"

namespace meshbake::preview {

inline constexpr VkFormat kColorFormat = VK_FORMAT_R8G8B8A8_UNORM;
inline constexpr VkFormat kDepthFormat = VK_FORMAT_D32_SFLOAT;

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
  [[nodiscard]] Path bestPath() const {
    return abilities.mesh_shaders ? Path::kTask : Path::kCluster;
  }
};

/// The best device whose name holds `name` and that can present to `surface`, if there is one.
/// Throws Error of kind kNoDevice, saying what each device lacks.
Adapter chooseAdapter(const Api& vk, VkInstance instance, std::string_view name,
                      VkSurfaceKHR surface);

/// With the features that the preview needs, and those behind the adapter's abilities.
Owned<VkDevice> createDevice(const Api& vk, const Adapter& adapter, bool presents);

}  // namespace meshbake::preview
