// Traces the picture that draw_pack draws, from an acceleration structure over each instance's cut:
// trace_pack PACK PICTURE.ppm [DISTANCE [SLOTS]]
#include <meshbake/ray_tracing.h>
#include <stdio.h>

#include "model.h"

// These two are as in trace.comp.
typedef struct Cut {
  VkDeviceAddress meshlets, origins;
} Cut;
typedef struct Trace {
  Scene scene;
  VkDeviceAddress structure, cuts, pixels;
} Trace;

static VkDeviceAddress build(Gpu* gpu, VkAccelerationStructureGeometryKHR geometry,
                             uint32_t count) {
  geometry.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR;
  geometry.flags = VK_GEOMETRY_OPAQUE_BIT_KHR;
  VkAccelerationStructureBuildGeometryInfoKHR info = {
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
      .type = geometry.geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR
                  ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                  : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
      .geometryCount = 1, .pGeometries = &geometry};
  VkAccelerationStructureBuildSizesInfoKHR sizes = {
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
  EXT(gpu, vkGetAccelerationStructureBuildSizesKHR)(
      gpu->device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info, &count, &sizes);
  const VkAccelerationStructureCreateInfoKHR create = {
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR, .buffer = gpu->buffer,
      .offset = allocate(gpu, sizes.accelerationStructureSize).offset,
      .size = sizes.accelerationStructureSize, .type = info.type};
  VK(EXT(gpu, vkCreateAccelerationStructureKHR)(gpu->device, &create, NULL,
                                                &info.dstAccelerationStructure));
  info.scratchData.deviceAddress = allocate(gpu, sizes.buildScratchSize).address;
  const VkAccelerationStructureBuildRangeInfoKHR* range =
      &(VkAccelerationStructureBuildRangeInfoKHR){.primitiveCount = count};
  EXT(gpu, vkCmdBuildAccelerationStructuresKHR)(gpu->commands, 1, &info, &range);
  barrier(gpu);
  const VkAccelerationStructureDeviceAddressInfoKHR which = {
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, NULL,
      info.dstAccelerationStructure};
  return EXT(gpu, vkGetAccelerationStructureDeviceAddressKHR)(gpu->device, &which);
}

// Returns 0 for an empty cut, which makes its instance inactive. An engine would share a structure
// among the instances of a mesh that need about the same error.
static VkDeviceAddress buildCut(Gpu* gpu, const Model* model, uint32_t instance, Cut* cut,
                                uint32_t* meshlets) {
  const uint32_t mesh = model->info->instances[instance].mesh;
  const MbView view = viewOf(&model->instances[instance], NULL);
  MbRayCounts counts;
  require(mbListCut(model->pack, mesh, &view, model->pages, NULL, 0, &counts) == MB_OK,
          "a page is missing");
  if (counts.meshlets == 0) return 0;
  const Block list = allocate(gpu, counts.meshlets * sizeof(MbRayMeshlet));
  mbListCut(model->pack, mesh, &view, model->pages, list.data, counts.meshlets, &counts);
  *meshlets += counts.meshlets;

  const Block positions = allocate(gpu, counts.vertices * sizeof(float[3]));
  const Block indices = allocate(gpu, counts.triangles * sizeof(uint32_t[3]));
  const Block origins = allocate(gpu, counts.triangles * sizeof(uint32_t));
  mbWriteRayInput(model->pack, model->pages, list.data, counts.meshlets,
                  &(MbRayBuffers){positions.data, indices.data, origins.data, NULL});
  *cut = (Cut){list.address, origins.address};
  const VkAccelerationStructureGeometryTrianglesDataKHR triangles = {
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
      .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
      .vertexData = {positions.address},
      .vertexStride = sizeof(float[3]),
      .maxVertex = counts.vertices - 1,
      .indexType = VK_INDEX_TYPE_UINT32,
      .indexData = {indices.address}};
  return build(gpu,
               (VkAccelerationStructureGeometryKHR){.geometryType = VK_GEOMETRY_TYPE_TRIANGLES_KHR,
                                                    .geometry.triangles = triangles},
               counts.triangles);
}

static VkDeviceAddress buildScene(Gpu* gpu, const Model* model, Cut* cuts, uint32_t* meshlets) {
  const MbInfo* info = model->info;
  const Block placed =
      allocate(gpu, info->instance_count * sizeof(VkAccelerationStructureInstanceKHR));
  for (uint32_t i = 0; i < info->instance_count; ++i) {
    const MbInstance* instance = &info->instances[i];
    if (instance->flags & MB_INSTANCE_HIDDEN) continue;
    // A ray finds a triangle's front in the mesh's space, so a mirrored instance needs no flag.
    VkAccelerationStructureInstanceKHR* out = (VkAccelerationStructureInstanceKHR*)placed.data + i;
    for (int k = 0; k < 12; ++k)
      out->transform.matrix[k % 3][k / 3] = instance->matrix[k / 3 * 4 + k % 3];
    out->mask = 0xFF;
    if (info->meshes[instance->mesh].flags & MB_MESH_DOUBLE_SIDED)
      out->flags = VK_GEOMETRY_INSTANCE_TRIANGLE_FACING_CULL_DISABLE_BIT_KHR;
    out->accelerationStructureReference = buildCut(gpu, model, i, &cuts[i], meshlets);
  }
  const VkAccelerationStructureGeometryInstancesDataKHR instances = {
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
      .data = {placed.address}};
  return build(gpu,
               (VkAccelerationStructureGeometryKHR){.geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR,
                                                    .geometry.instances = instances},
               info->instance_count);
}

int main(int argc, char** argv) {
  const char* extensions[] = {VK_KHR_RAY_QUERY_EXTENSION_NAME,
                              VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                              VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME};
  VkPhysicalDeviceRayQueryFeaturesKHR queries = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR, .rayQuery = VK_TRUE};
  VkPhysicalDeviceAccelerationStructureFeaturesKHR features = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, &queries,
      .accelerationStructure = VK_TRUE};
  Gpu gpu = openGpu(extensions, 3, &features,
                    VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR |
                        VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR);
  const Model model = loadModel(&gpu, argc, argv, false);

  const Block cuts = allocate(&gpu, model.info->instance_count * sizeof(Cut));
  const Block pixels = allocate(&gpu, 4 * kSide * kSide);
  uint32_t meshlets = 0;
  const Trace trace = {model.scene, buildScene(&gpu, &model, cuts.data, &meshlets), cuts.address,
                       pixels.address};

  static const uint32_t code[] =
#include "trace.comp.inc"
      ;
  const VkComputePipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = stageOf(&gpu, VK_SHADER_STAGE_COMPUTE_BIT, code, sizeof code), .layout = gpu.layout};
  VkPipeline pipeline;
  VK(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  vkCmdBindPipeline(gpu.commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdPushConstants(gpu.commands, gpu.layout, VK_SHADER_STAGE_ALL, 0, sizeof trace, &trace);
  vkCmdDispatch(gpu.commands, kSide / 8, kSide / 8, 1);
  finish(&gpu, pixels, argv[2]);
  printf("%u meshlets from %u of %u pages\n", meshlets, model.loaded_pages, model.info->page_count);
}
