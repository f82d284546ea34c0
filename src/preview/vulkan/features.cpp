#include "preview/vulkan/features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "meshbake/error.hpp"

namespace meshbake::preview {
namespace {

using Core = vk::PhysicalDeviceFeatures2;
using Features12 = vk::PhysicalDeviceVulkan12Features;
using Features13 = vk::PhysicalDeviceVulkan13Features;
using MeshFeatures = vk::PhysicalDeviceMeshShaderFeaturesEXT;
using Features = vk::StructureChain<Core, Features12, Features13, MeshFeatures>;

auto requiredOf(Features& features) {
  vk::PhysicalDeviceFeatures& core = features.get<Core>().features;
  auto& v12 = features.get<Features12>();
  auto& v13 = features.get<Features13>();
  using Need = std::pair<const char*, vk::Bool32*>;
  return std::array{Need{"multiDrawIndirect", &core.multiDrawIndirect},
                    Need{"drawIndirectFirstInstance", &core.drawIndirectFirstInstance},
                    Need{"fragmentStoresAndAtomics", &core.fragmentStoresAndAtomics},
                    Need{"geometryShader", &core.geometryShader},  // For gl_PrimitiveID.
                    Need{"shaderInt64", &core.shaderInt64},
                    Need{"shaderBufferInt64Atomics", &v12.shaderBufferInt64Atomics},
                    Need{"drawIndirectCount", &v12.drawIndirectCount},
                    Need{"bufferDeviceAddress", &v12.bufferDeviceAddress},
                    Need{"runtimeDescriptorArray", &v12.runtimeDescriptorArray},
                    Need{"shaderSampledImageArrayNonUniformIndexing",
                         &v12.shaderSampledImageArrayNonUniformIndexing},
                    Need{"dynamicRendering", &v13.dynamicRendering},
                    Need{"synchronization2", &v13.synchronization2},
                    Need{"maintenance4", &v13.maintenance4}};
}

bool findQueue(const vk::raii::PhysicalDevice& physical, vk::SurfaceKHR surface, Adapter& adapter) {
  const auto families = physical.getQueueFamilyProperties();
  constexpr auto kNeeded = vk::QueueFlagBits::eGraphics | vk::QueueFlagBits::eCompute;
  for (uint32_t i = 0; i < families.size(); ++i) {
    if ((families[i].queueFlags & kNeeded) != kNeeded) continue;
    if (surface && physical.getSurfaceSupportKHR(i, surface) == vk::False) continue;
    adapter.queue_family = i;
    adapter.timestamp_bits = families[i].timestampValidBits;
    return true;
  }
  return false;
}

void readLimits(const vk::raii::PhysicalDevice& physical, Adapter& adapter) {
  using All = vk::PhysicalDeviceProperties2;
  const auto [all, v11, v13] = physical.getProperties2<All, vk::PhysicalDeviceVulkan11Properties,
                                                       vk::PhysicalDeviceVulkan13Properties>();
  adapter.limits = all.properties.limits;
  adapter.memory = physical.getMemoryProperties();
  adapter.max_buffer_bytes = std::min(v11.maxMemoryAllocationSize, v13.maxBufferSize);
  // Our mesh shaders vote, which Vulkan guarantees for compute shaders alone.
  adapter.abilities.mesh_shaders &=
      (v11.subgroupSupportedStages & vk::ShaderStageFlagBits::eMeshEXT) &&
      (v11.subgroupSupportedOperations & vk::SubgroupFeatureFlagBits::eBallot);
  if (!adapter.abilities.mesh_shaders) return;

  using Mesh = vk::PhysicalDeviceMeshShaderPropertiesEXT;
  const Mesh mesh = physical.getProperties2<All, Mesh>().get<Mesh>();
  adapter.mesh_group_size =
      std::bit_floor(std::clamp(mesh.maxPreferredMeshWorkGroupInvocations, 32U, 128U));
  adapter.mesh_subgroups = std::max(adapter.mesh_group_size / v13.minSubgroupSize, 1U);
}

/// Fills in an adapter. Returns what it lacks, or null.
const char* examine(const vk::raii::PhysicalDevice& physical, vk::SurfaceKHR surface,
                    Adapter& adapter) {
  const VkPhysicalDeviceProperties properties = physical.getProperties();
  adapter.handle = *physical;
  adapter.name = properties.deviceName;
  adapter.type = properties.deviceType;
  if (properties.apiVersion < vk::ApiVersion13) return "Vulkan 1.3";

  const auto extensions = physical.enumerateDeviceExtensionProperties();
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(extensions,
                               [&](auto& it) { return name == it.extensionName.data(); });
  };
  if (surface && !has(vk::KHRSwapchainExtensionName)) return vk::KHRSwapchainExtensionName;
  Features features;
  if (!has(vk::EXTMeshShaderExtensionName)) features.unlink<MeshFeatures>();
  (*physical).getFeatures2(&features.get<Core>(), *physical.getDispatcher());
  for (const auto& [name, is_on] : requiredOf(features)) {
    if (*is_on == vk::False) return name;
  }
  const MeshFeatures& mesh = features.get<MeshFeatures>();
  adapter.abilities.mesh_shaders = mesh.meshShader == vk::True && mesh.taskShader == vk::True;

  if (!(physical.getFormatProperties(kDepthFormat).optimalTilingFeatures &
        vk::FormatFeatureFlagBits::eDepthStencilAttachment)) {
    return "32-bit depth buffers";
  }
  if (!findQueue(physical, surface, adapter)) {
    return surface ? "a queue that draws to this display" : "a graphics queue";
  }
  readLimits(physical, adapter);
  return nullptr;
}

auto meritOf(const Adapter& adapter) {
  return std::tuple(!adapter.isSoftware(), adapter.type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                    adapter.abilities.mesh_shaders);
}

}  // namespace

Adapter chooseAdapter(const vk::raii::Instance& instance, std::string_view name,
                      vk::SurfaceKHR surface) {
  std::vector<vk::raii::PhysicalDevice> listed;
  try {
    listed = instance.enumeratePhysicalDevices();
  } catch (const vk::InitializationFailedError&) {  // NOLINT(bugprone-empty-catch): means none.
  }
  std::optional<Adapter> best;
  std::string faults;
  for (const vk::raii::PhysicalDevice& physical : listed) {
    Adapter adapter;
    if (const char* missing = examine(physical, surface, adapter)) {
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

vk::raii::Device createDevice(const vk::raii::PhysicalDevice& physical, const Adapter& adapter,
                              bool presents) {
  Features features;
  for (const auto& [name, is_on] : requiredOf(features)) *is_on = vk::True;
  std::vector<const char*> extensions;
  if (presents) extensions.push_back(vk::KHRSwapchainExtensionName);
  if (adapter.abilities.mesh_shaders) {
    extensions.push_back(vk::EXTMeshShaderExtensionName);
    features.get<MeshFeatures>().meshShader = features.get<MeshFeatures>().taskShader = vk::True;
  } else {
    features.unlink<MeshFeatures>();
  }

  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue = {
      .queueFamilyIndex = adapter.queue_family, .queueCount = 1, .pQueuePriorities = &priority};
  return physical.createDevice({.pNext = &features.get<Core>(),
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()});
}

}  // namespace meshbake::preview
