// Draws a pack with mesh shaders, from the packed layout in a pool of fixed slots, with culling and
// LOD: draw_pack PACK PICTURE.ppm [DISTANCE [SLOTS]]
#include <stdio.h>

#include "model.h"

// The push constants of draw.glsl.
typedef struct Draw {
  Scene scene;
  VkDeviceAddress drawn;
  uint32_t instance, has_lod;
  uint32_t page, first_meshlet, meshlet_count;
} Draw;

enum { kTaskSize = 32 };
static const VkFormat kColorFormat = VK_FORMAT_R8G8B8A8_UNORM, kDepthFormat = VK_FORMAT_D32_SFLOAT;

static VkPipeline createPipeline(const Gpu* gpu) {
  static const uint32_t task[] =
#include "draw.task.inc"
      ;
  static const uint32_t mesh[] =
#include "draw.mesh.inc"
      ;
  static const uint32_t fragment[] =
#include "draw.frag.inc"
      ;
  const VkPipelineShaderStageCreateInfo stages[] = {
      stageOf(gpu, VK_SHADER_STAGE_TASK_BIT_EXT, task, sizeof task),
      stageOf(gpu, VK_SHADER_STAGE_MESH_BIT_EXT, mesh, sizeof mesh),
      stageOf(gpu, VK_SHADER_STAGE_FRAGMENT_BIT, fragment, sizeof fragment)};
  const VkPipelineRenderingCreateInfo formats = {
      VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, .colorAttachmentCount = 1,
      .pColorAttachmentFormats = &kColorFormat, .depthAttachmentFormat = kDepthFormat};
  const VkPipelineViewportStateCreateInfo viewport = {
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
      .pViewports = &(VkViewport){0, 0, kSide, kSide, 0, 1}, .scissorCount = 1,
      .pScissors = &(VkRect2D){.extent = {kSide, kSide}}};
  const VkPipelineRasterizationStateCreateInfo raster = {
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples = {
      VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineDepthStencilStateCreateInfo depth = {
      VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, .depthTestEnable = VK_TRUE,
      .depthWriteEnable = VK_TRUE, .depthCompareOp = VK_COMPARE_OP_GREATER};
  const VkPipelineColorBlendStateCreateInfo blend = {
      VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
      .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15}};
  const VkDynamicState states[] = {VK_DYNAMIC_STATE_CULL_MODE, VK_DYNAMIC_STATE_FRONT_FACE};
  const VkPipelineDynamicStateCreateInfo dynamic = {
      VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, .dynamicStateCount = 2,
      .pDynamicStates = states};
  const VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                             &formats,
                                             .stageCount = 3,
                                             .pStages = stages,
                                             .pViewportState = &viewport,
                                             .pRasterizationState = &raster,
                                             .pMultisampleState = &samples,
                                             .pDepthStencilState = &depth,
                                             .pColorBlendState = &blend,
                                             .pDynamicState = &dynamic,
                                             .layout = gpu->layout};
  VkPipeline pipeline;
  VK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  return pipeline;
}

// Cleared to zeros, and always in the general layout.
static VkRenderingAttachmentInfo createTarget(const Gpu* gpu, bool is_depth, VkImage* image) {
  const VkImageCreateInfo info = {
      VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .imageType = VK_IMAGE_TYPE_2D,
      .format = is_depth ? kDepthFormat : kColorFormat,
      .extent = {kSide, kSide, 1},
      .mipLevels = 1,
      .arrayLayers = 1,
      .samples = VK_SAMPLE_COUNT_1_BIT,
      .usage = is_depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                        : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
  VK(vkCreateImage(gpu->device, &info, NULL, image));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(gpu->device, *image, &needs);
  VK(vkBindImageMemory(gpu->device, *image,
                       allocateMemory(gpu, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));

  const VkImageSubresourceRange all = {
      is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  const VkImageMemoryBarrier2 start = {
      VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
      .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
      .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT,
      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .image = *image,
      .subresourceRange = all};
  vkCmdPipelineBarrier2(gpu->commands, &(VkDependencyInfo){VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                                           .imageMemoryBarrierCount = 1,
                                                           .pImageMemoryBarriers = &start});
  const VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = *image,
                                      .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = info.format,
                                      .subresourceRange = all};
  VkRenderingAttachmentInfo target = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                      .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                      .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  VK(vkCreateImageView(gpu->device, &view, NULL, &target.imageView));
  return target;
}

// A draw for each of its mesh's segments that is loaded.
static void drawInstance(const Gpu* gpu, const Model* model, Draw draw) {
  const MbInfo* info = model->info;
  const MbInstance* instance = &info->instances[draw.instance];
  const MbMesh* mesh = &info->meshes[instance->mesh];
  if (instance->flags & MB_INSTANCE_HIDDEN) return;
  vkCmdSetCullMode(gpu->commands,
                   mesh->flags & MB_MESH_DOUBLE_SIDED ? VK_CULL_MODE_NONE : VK_CULL_MODE_BACK_BIT);
  vkCmdSetFrontFace(gpu->commands, instance->flags & MB_INSTANCE_MIRRORED
                                       ? VK_FRONT_FACE_CLOCKWISE
                                       : VK_FRONT_FACE_COUNTER_CLOCKWISE);
  for (uint32_t s = 0; s < mesh->segment_count; ++s) {
    const MbSegment* segment = &info->segments[info->segment_refs[mesh->first_segment_ref + s]];
    if (!model->pages[segment->page]) continue;
    draw.page = segment->page;
    draw.first_meshlet = segment->first_meshlet;
    draw.meshlet_count = segment->meshlet_count;
    vkCmdPushConstants(gpu->commands, gpu->layout, VK_SHADER_STAGE_ALL, 0, sizeof draw, &draw);
    EXT(gpu, vkCmdDrawMeshTasksEXT)(gpu->commands, (draw.meshlet_count + kTaskSize - 1) / kTaskSize,
                                    1, 1);
  }
}

int main(int argc, char** argv) {
  const char* extension = VK_EXT_MESH_SHADER_EXTENSION_NAME;
  VkPhysicalDeviceMeshShaderFeaturesEXT features = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, .taskShader = VK_TRUE,
      .meshShader = VK_TRUE};
  Gpu gpu = openGpu(&extension, 1, &features, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  const Model model = loadModel(&gpu, argc, argv, true);

  VkImage color_image, depth_image;
  const VkRenderingAttachmentInfo color = createTarget(&gpu, false, &color_image);
  const VkRenderingAttachmentInfo depth = createTarget(&gpu, true, &depth_image);
  const VkRenderingInfo rendering = {VK_STRUCTURE_TYPE_RENDERING_INFO,
                                     .renderArea.extent = {kSide, kSide},
                                     .layerCount = 1,
                                     .colorAttachmentCount = 1,
                                     .pColorAttachments = &color,
                                     .pDepthAttachment = &depth};
  vkCmdBeginRendering(gpu.commands, &rendering);
  vkCmdBindPipeline(gpu.commands, VK_PIPELINE_BIND_POINT_GRAPHICS, createPipeline(&gpu));
  const Block drawn = allocate(&gpu, sizeof(uint32_t));
  Draw draw = {model.scene, drawn.address, .has_lod = model.info->flags & MB_PACK_LOD};
  for (; draw.instance < model.info->instance_count; ++draw.instance)
    drawInstance(&gpu, &model, draw);
  vkCmdEndRendering(gpu.commands);

  barrier(&gpu);
  const Block pixels = allocate(&gpu, 4 * kSide * kSide);
  const VkBufferImageCopy copy = {pixels.offset,
                                  .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                  .imageExtent = {kSide, kSide, 1}};
  vkCmdCopyImageToBuffer(gpu.commands, color_image, VK_IMAGE_LAYOUT_GENERAL, gpu.buffer, 1, &copy);
  finish(&gpu, pixels, argv[2]);
  printf("%u meshlets from %u of %u pages\n", *(uint32_t*)drawn.data, model.loaded_pages,
         model.info->page_count);
}
