#include "preview/vulkan/adapter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshbake/error.hpp"

namespace meshbake::preview {

void checkSupport(const Adapter& adapter, const Settings& settings) {
  const auto lack = [&](std::string_view what) {
    throw Error(ErrorKind::kNoDevice, fmt::format("{} lacks {}", adapter.name, what));
  };
  if (usesMeshShaders(settings.path) && !adapter.abilities.mesh_shaders) {
    lack("task and mesh shaders (VK_EXT_mesh_shader); preview::Settings::path cluster needs none");
  }
  const VkPhysicalDeviceLimits& limits = adapter.limits;
  const uint32_t side = std::min(
      {limits.maxFramebufferWidth, limits.maxFramebufferHeight, limits.maxImageDimension2D});
  if (std::max(settings.size.width, settings.size.height) > side) {
    lack(fmt::format("images of more than {} pixels a side", side));
  }
}

}  // namespace meshbake::preview
