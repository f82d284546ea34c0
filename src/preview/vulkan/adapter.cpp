#include "preview/vulkan/adapter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <tuple>
#include <utility>

#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

/// The chain of feature structures, both to ask about them and to turn them on.
struct Features {
  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceMeshShaderFeaturesEXT mesh{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT};
  VkPhysicalDeviceFragmentShaderBarycentricFeaturesKHR barycentric{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR};
  VkPhysicalDeviceFragmentShadingRateFeaturesKHR rate{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR};
  std::vector<const char*> extensions;

  explicit Features(const Abilities& with) {
    link(v12);
    link(v13);
    if (with.mesh_shaders) link(mesh, VK_EXT_MESH_SHADER_EXTENSION_NAME);
    if (with.barycentrics) link(barycentric, VK_KHR_FRAGMENT_SHADER_BARYCENTRIC_EXTENSION_NAME);
    if (with.shading_rate) link(rate, VK_KHR_FRAGMENT_SHADING_RATE_EXTENSION_NAME);
  }
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  void link(auto& structure, const char* extension = nullptr) {
    structure.pNext = std::exchange(core.pNext, &structure);
    if (extension != nullptr) extensions.push_back(extension);
  }

  auto required() {
    using Need = std::pair<const char*, VkBool32*>;
    return std::array{Need{"multiDrawIndirect", &core.features.multiDrawIndirect},
                      Need{"drawIndirectFirstInstance", &core.features.drawIndirectFirstInstance},
                      Need{"drawIndirectCount", &v12.drawIndirectCount},
                      Need{"bufferDeviceAddress", &v12.bufferDeviceAddress},
                      Need{"dynamicRendering", &v13.dynamicRendering},
                      Need{"synchronization2", &v13.synchronization2},
                      Need{"maintenance4", &v13.maintenance4}};
  }
};

bool findQueue(const Api& vk, VkSurfaceKHR surface, Adapter& adapter) {
  const auto families =
      listOf<VkQueueFamilyProperties>(vk.GetPhysicalDeviceQueueFamilyProperties, adapter.handle);
  constexpr VkQueueFlags kNeeded = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
  for (uint32_t i = 0; i < families.size(); ++i) {
    VkBool32 presents = VK_FALSE;
    if (surface != nullptr) {
      vk.GetPhysicalDeviceSurfaceSupportKHR(adapter.handle, i, surface, &presents);
    }
    if ((families[i].queueFlags & kNeeded) == kNeeded && (surface == nullptr || presents)) {
      adapter.queue_family = i;
      adapter.timestamp_bits = families[i].timestampValidBits;
      return true;
    }
  }
  return false;
}

void readLimits(const Api& vk, Adapter& adapter) {
  VkPhysicalDeviceMeshShaderPropertiesEXT mesh{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT};
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES,
                                         adapter.abilities.mesh_shaders ? &mesh : nullptr};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                         &v13};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v11};
  vk.GetPhysicalDeviceProperties2(adapter.handle, &all);
  adapter.limits = all.properties.limits;
  adapter.max_buffer_bytes = std::min(v11.maxMemoryAllocationSize, v13.maxBufferSize);
  adapter.mesh_group_size =
      std::bit_floor(std::clamp(mesh.maxPreferredMeshWorkGroupInvocations, 32U, 128U));
  adapter.mesh_subgroups = std::max(adapter.mesh_group_size / v13.minSubgroupSize, 1U);
  // Our mesh shaders vote, which Vulkan guarantees for compute shaders alone.
  adapter.abilities.mesh_shaders &=
      (v11.subgroupSupportedStages & VK_SHADER_STAGE_MESH_BIT_EXT) != 0 &&
      (v11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_BALLOT_BIT) != 0;
  vk.GetPhysicalDeviceMemoryProperties(adapter.handle, &adapter.memory);
}

/// Fills in an adapter from its handle. Returns what it lacks, or null.
const char* examine(const Api& vk, VkSurfaceKHR surface, Adapter& adapter) {
  VkPhysicalDeviceProperties properties;
  vk.GetPhysicalDeviceProperties(adapter.handle, &properties);
  adapter.name = properties.deviceName;
  adapter.type = properties.deviceType;
  if (properties.apiVersion < VK_API_VERSION_1_3) return "Vulkan 1.3";

  const auto extensions =
      listOf<VkExtensionProperties>(vk.EnumerateDeviceExtensionProperties, adapter.handle, nullptr);
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(extensions, [&](auto& it) { return it.extensionName == name; });
  };
  if (surface != nullptr && !has(VK_KHR_SWAPCHAIN_EXTENSION_NAME)) return "VK_KHR_swapchain";
  Features features({has(VK_EXT_MESH_SHADER_EXTENSION_NAME),
                     has(VK_KHR_FRAGMENT_SHADER_BARYCENTRIC_EXTENSION_NAME),
                     has(VK_KHR_FRAGMENT_SHADING_RATE_EXTENSION_NAME)});
  vk.GetPhysicalDeviceFeatures2(adapter.handle, &features.core);
  for (const auto& [name, is_on] : features.required()) {
    if (!*is_on) return name;
  }
  adapter.abilities = {features.mesh.meshShader && features.mesh.taskShader,
                       features.barycentric.fragmentShaderBarycentric == VK_TRUE,
                       features.rate.primitiveFragmentShadingRate == VK_TRUE};

  VkFormatProperties depth;
  vk.GetPhysicalDeviceFormatProperties(adapter.handle, kDepthFormat, &depth);
  if ((depth.optimalTilingFeatures & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT) == 0) {
    return "32-bit depth buffers";
  }
  if (!findQueue(vk, surface, adapter)) {
    return surface == nullptr ? "a graphics queue" : "a queue that draws to this display";
  }
  readLimits(vk, adapter);
  return nullptr;
}

auto meritOf(const Adapter& adapter) {
  return std::tuple(!adapter.isSoftware(), adapter.type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                    adapter.abilities.mesh_shaders);
}

}  // namespace

Adapter chooseAdapter(const Api& vk, VkInstance instance, std::string_view name,
                      VkSurfaceKHR surface) {
  std::optional<Adapter> best;
  std::string faults;
  for (VkPhysicalDevice handle : listOf<VkPhysicalDevice>(vk.EnumeratePhysicalDevices, instance)) {
    Adapter adapter{.handle = handle};
    if (const char* missing = examine(vk, surface, adapter)) {
      faults += fmt::format("; {} lacks {}", adapter.name, missing);
    } else if (adapter.name.find(name) == std::string::npos) {
      faults += fmt::format("; {} has no '{}' in its name", adapter.name, name);
    } else if (!best || meritOf(adapter) > meritOf(*best)) {
      best = adapter;
    }
  }
  if (best) return *best;
  throw Error(ErrorKind::kNoDevice,
              "no usable Vulkan device" + (faults.empty() ? "; the drivers list none" : faults));
}

Owned<VkDevice> createDevice(const Api& vk, const Adapter& adapter, bool presents) {
  Features features(adapter.abilities);
  for (const auto& [name, is_on] : features.required()) *is_on = VK_TRUE;
  features.mesh.meshShader = features.mesh.taskShader = VK_TRUE;
  features.barycentric.fragmentShaderBarycentric = VK_TRUE;
  features.rate.primitiveFragmentShadingRate = VK_TRUE;
  if (presents) features.extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = adapter.queue_family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features.core,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = static_cast<uint32_t>(features.extensions.size()),
      .ppEnabledExtensionNames = features.extensions.data()};
  VkDevice device = nullptr;
  check(vk.CreateDevice(adapter.handle, &info, nullptr, &device), "open the Vulkan device");
  return {device, [destroy = vk.DestroyDevice](VkDevice it) { destroy(it, nullptr); }};
}

}  // namespace meshbake::preview
