#pragma once

// Vulkan-Hpp. Vulkan is loaded when it is first used, so that meshbake starts where there is none.

// Its own loader prefers libvulkan.so, which may be another library than the one the window links.
#define VULKAN_HPP_ENABLE_DYNAMIC_LOADER_TOOL 0
// Structures take designated initializers. The rest leaves out what is only slow to compile.
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SMART_HANDLE
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR
#define VULKAN_HPP_NO_TO_STRING
#define VULKAN_HPP_HANDLE_ERROR_OUT_OF_DATE_AS_SUCCESS
#include <vulkan/vulkan_raii.hpp>

namespace meshbake::preview {

using Commands = const vk::raii::CommandBuffer&;

/// Throws Error of kind kNoDevice if Vulkan's library is missing.
vk::raii::Context loadVulkan();

/// Throws what Vulkan-Hpp threw as an Error of kind kNoDevice, which says why `action` failed.
[[noreturn]] void failVulkan(const vk::SystemError& error, const char* action);

}  // namespace meshbake::preview
