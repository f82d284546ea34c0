#include "preview/vulkan/api.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "meshbake/error.hpp"

namespace meshbake::preview {

void check(VkResult result, const char* action) {
  if (result >= VK_SUCCESS) return;
  std::string cause = fmt::format("VkResult {}", static_cast<int>(result));
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY) cause = "out of memory";
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY) cause = "the GPU is out of memory";
  if (result == VK_ERROR_DEVICE_LOST) cause = "the GPU stopped responding";
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) cause = "no Vulkan driver is installed";
  if (result == VK_ERROR_LAYER_NOT_PRESENT) cause = "the validation layers are not installed";
  if (result == VK_ERROR_EXTENSION_NOT_PRESENT) cause = "the driver lacks an extension";
  throw Error(ErrorKind::kNoDevice, fmt::format("cannot {}: {}", action, cause));
}

Owned<VkInstance> createInstance(const VkInstanceCreateInfo& info, Api& api) {
  void* const loader = dlopen("libvulkan.so.1", RTLD_NOW);
  void* const entry = loader == nullptr ? nullptr : dlsym(loader, "vkGetInstanceProcAddr");
  if (entry == nullptr) {
    throw Error(ErrorKind::kNoDevice, fmt::format("cannot load the Vulkan loader: {}", dlerror()));
  }
  const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
  VkInstance instance = nullptr;
  check(create(&info, nullptr, &instance), "start Vulkan");
#define MESHBAKE_LOAD(name) api.name = reinterpret_cast<PFN_vk##name>(find(instance, "vk" #name));
  MESHBAKE_VULKAN_FUNCTIONS(MESHBAKE_LOAD)
#undef MESHBAKE_LOAD
  return {instance, [destroy = api.DestroyInstance](VkInstance it) { destroy(it, nullptr); }};
}

}  // namespace meshbake::preview
