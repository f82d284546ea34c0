#include "preview/vulkan/api.hpp"

#include <fmt/format.h>

#include <string>

#include "meshbake/error.hpp"
#include "platform/library.hpp"
#include "platform/paths.hpp"

namespace meshbake::preview {

vk::raii::Context loadVulkan() {
  const platform::Library loader(kIsWindows ? "vulkan-1.dll" : "libvulkan.so.1");
  void* const entry = loader.find("vkGetInstanceProcAddr");
  if (entry == nullptr) {
    throw Error(ErrorKind::kNoDevice,
                fmt::format("cannot load the Vulkan loader: {}", platform::Library::lastError()));
  }
  return {reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry)};
}

void failVulkan(const vk::SystemError& error, const char* action) {
  const int result = error.code().value();
  std::string cause = error.what();
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY) cause = "out of memory";
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY) cause = "the GPU is out of memory";
  if (result == VK_ERROR_DEVICE_LOST) cause = "the GPU stopped responding";
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) cause = "no Vulkan driver is installed";
  if (result == VK_ERROR_LAYER_NOT_PRESENT) cause = "the validation layers are not installed";
  if (result == VK_ERROR_EXTENSION_NOT_PRESENT) cause = "the driver lacks an extension";
  throw Error(ErrorKind::kNoDevice, fmt::format("cannot {}: {}", action, cause));
}

}  // namespace meshbake::preview
