#pragma once

// What the preview needs of a device: finding one that has it, and turning it on.

#include <string_view>

#include "preview/vulkan/adapter.hpp"
#include "preview/vulkan/api.hpp"

namespace meshbake::preview {

inline constexpr vk::Format kColorFormat = vk::Format::eR8G8B8A8Unorm;
inline constexpr vk::Format kDepthFormat = vk::Format::eD32Sfloat;

/// The best device whose name holds `name` and that can present to `surface`, if there is one.
/// Throws Error of kind kNoDevice, saying what each device lacks.
Adapter chooseAdapter(const vk::raii::Instance& instance, std::string_view name,
                      vk::SurfaceKHR surface);

/// With the features that the preview needs, and those behind the adapter's abilities.
vk::raii::Device createDevice(const vk::raii::PhysicalDevice& physical, const Adapter& adapter,
                              bool presents);

}  // namespace meshbake::preview
