// As little of Vulkan as gives one picture: a device, a buffer and a command buffer. Any failure
// ends the program, and its end frees everything.
#pragma once

#include <stdbool.h>
#include <vulkan/vulkan.h>

enum { kSide = 256 };  // Of the picture, in pixels.

typedef struct Gpu {
  VkPhysicalDevice physical;
  VkDevice device;
  VkQueue queue;
  VkCommandBuffer commands;  // Recording, until finish().
  VkPipelineLayout layout;   // Push constants only: shaders reach all else by address.
  // An engine would keep this in the GPU's own memory, and fill it through a staging buffer.
  VkBuffer buffer;
  char* mapped;
  VkDeviceAddress address;
  VkDeviceSize used;
} Gpu;

// A part of the buffer.
typedef struct Block {
  void* data;
  VkDeviceAddress address;
  VkDeviceSize offset;
} Block;

void require(bool holds, const char* otherwise);
#define VK(call) require((call) == VK_SUCCESS, #call " failed")
// A function of an extension.
#define EXT(gpu, name) ((PFN_##name)vkGetDeviceProcAddr((gpu)->device, #name))

// On the first device that can have these extensions, and this chain of features.
Gpu openGpu(const char* const* extensions, uint32_t count, void* features,
            VkBufferUsageFlags usage);
VkDeviceMemory allocateMemory(const Gpu* gpu, VkMemoryRequirements needs,
                              VkMemoryPropertyFlags kind);
// Zeroed.
Block allocate(Gpu* gpu, VkDeviceSize bytes);
VkPipelineShaderStageCreateInfo stageOf(const Gpu* gpu, VkShaderStageFlagBits stage,
                                        const uint32_t* code, size_t bytes);
// All that follows, the host included, sees all that was written before.
void barrier(const Gpu* gpu);
// Runs the commands, and writes `pixels`, four bytes each, as a PPM file.
void finish(const Gpu* gpu, Block pixels, const char* path);
