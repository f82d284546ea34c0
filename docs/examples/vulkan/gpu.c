#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const VkDeviceSize kBufferBytes = 512 << 20;
static const VkDeviceSize kAlignment = 256;  // The most that Vulkan asks of any use here.

void require(bool holds, const char* otherwise) {
  if (holds) return;
  fprintf(stderr, "%s\n", otherwise);
  exit(1);
}

// Returns the family of its queue.
static uint32_t createDevice(Gpu* gpu, const char* const* extensions, uint32_t count,
                             void* features) {
  const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_3};
  VkInstance instance;
  VK(vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                              .pApplicationInfo = &application},
                      NULL, &instance));
  VkPhysicalDevice devices[16];
  uint32_t device_count = 16;
  if (vkEnumeratePhysicalDevices(instance, &device_count, devices) < 0) device_count = 0;

  VkPhysicalDeviceVulkan13Features features13 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, features, .synchronization2 = VK_TRUE,
      .dynamicRendering = VK_TRUE, .maintenance4 = VK_TRUE};
  const VkPhysicalDeviceVulkan12Features features12 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &features13,
      .scalarBlockLayout = VK_TRUE, .bufferDeviceAddress = VK_TRUE};
  for (uint32_t d = 0; d < device_count; ++d) {
    VkQueueFamilyProperties families[16];
    uint32_t family_count = 16, family = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(gpu->physical = devices[d], &family_count, families);
    const VkQueueFlags both = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    while (family < family_count && (families[family].queueFlags & both) != both) ++family;
    const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = family, .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     &features12,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = count,
                                     .ppEnabledExtensionNames = extensions};
    if (family < family_count &&
        vkCreateDevice(gpu->physical, &info, NULL, &gpu->device) == VK_SUCCESS)
      return family;
  }
  fprintf(stderr, "no Vulkan 1.3 device has %s\n", extensions[0]);
  exit(1);
}

Gpu openGpu(const char* const* extensions, uint32_t count, void* features,
            VkBufferUsageFlags usage) {
  Gpu gpu = {0};
  const uint32_t family = createDevice(&gpu, extensions, count, features);
  vkGetDeviceQueue(gpu.device, family, 0, &gpu.queue);
  VkCommandPool pool;
  VK(vkCreateCommandPool(gpu.device,
                         &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                                    .queueFamilyIndex = family},
                         NULL, &pool));
  const VkCommandBufferAllocateInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                .commandPool = pool, .commandBufferCount = 1};
  VK(vkAllocateCommandBuffers(gpu.device, &commands, &gpu.commands));
  VK(vkBeginCommandBuffer(gpu.commands, &(VkCommandBufferBeginInfo){
                                            .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
  const VkPipelineLayoutCreateInfo layout = {
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .pushConstantRangeCount = 1,
      .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, 128}};
  VK(vkCreatePipelineLayout(gpu.device, &layout, NULL, &gpu.layout));

  const VkBufferCreateInfo buffer = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = kBufferBytes,
                                     .usage = usage | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                              VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VK(vkCreateBuffer(gpu.device, &buffer, NULL, &gpu.buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(gpu.device, gpu.buffer, &needs);
  VkDeviceMemory memory = allocateMemory(
      &gpu, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  VK(vkBindBufferMemory(gpu.device, gpu.buffer, memory, 0));
  VK(vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, (void**)&gpu.mapped));
  gpu.address = vkGetBufferDeviceAddress(
      gpu.device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                               .buffer = gpu.buffer});
  return gpu;
}

VkDeviceMemory allocateMemory(const Gpu* gpu, VkMemoryRequirements needs,
                              VkMemoryPropertyFlags kind) {
  VkPhysicalDeviceMemoryProperties types;
  vkGetPhysicalDeviceMemoryProperties(gpu->physical, &types);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         (types.memoryTypes[type].propertyFlags & kind) != kind)
    ++type;
  const VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkDeviceMemory memory;
  VK(vkAllocateMemory(
      gpu->device,
      &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type},
      NULL, &memory));
  return memory;
}

Block allocate(Gpu* gpu, VkDeviceSize bytes) {
  require(bytes <= kBufferBytes - gpu->used, "the model is too large for this example");
  const Block block = {gpu->mapped + gpu->used, gpu->address + gpu->used, gpu->used};
  gpu->used += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  memset(block.data, 0, bytes);
  return block;
}

VkPipelineShaderStageCreateInfo stageOf(const Gpu* gpu, VkShaderStageFlagBits stage,
                                        const uint32_t* code, size_t bytes) {
  VkPipelineShaderStageCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                          .stage = stage, .pName = "main"};
  const VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = bytes, .pCode = code};
  VK(vkCreateShaderModule(gpu->device, &module, NULL, &info.module));
  return info;
}

void barrier(const Gpu* gpu) {
  const VkMemoryBarrier2 all = {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                NULL,
                                VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                VK_ACCESS_2_MEMORY_WRITE_BIT,
                                VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_HOST_BIT,
                                VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier2(
      gpu->commands, &(VkDependencyInfo){VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1,
                                         .pMemoryBarriers = &all});
}

void finish(const Gpu* gpu, Block pixels, const char* path) {
  barrier(gpu);
  VK(vkEndCommandBuffer(gpu->commands));
  const VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                               .pCommandBuffers = &gpu->commands};
  VK(vkQueueSubmit(gpu->queue, 1, &submit, VK_NULL_HANDLE));
  VK(vkQueueWaitIdle(gpu->queue));
  FILE* file = fopen(path, "wb");
  require(file != NULL, "cannot create the picture");
  fprintf(file, "P6 %d %d 255\n", kSide, kSide);
  for (int i = 0; i < kSide * kSide; ++i) fwrite((char*)pixels.data + 4 * i, 3, 1, file);
  require(fclose(file) == 0, "cannot write the picture");
}
