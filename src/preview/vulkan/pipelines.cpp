#include "preview/vulkan/pipelines.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "preview/vulkan/spirv.hpp"

namespace meshbake::preview {
namespace {

/// The shaders of one pipeline, with their specialization constants.
class Stages {
 public:
  Stages(const Device& device, const Variant& variant)
      : device_(device),
        variant_(variant),
        constants_{device.adapter().mesh_group_size, variant.has_lod, variant.counts,
                   variant.culls_triangles, device.adapter().mesh_subgroups} {
    for (uint32_t id = 0; id < entries_.size(); ++id) entries_[id] = {id, id * 4, 4};
  }
  Stages(const Stages&) = delete;
  Stages& operator=(const Stages&) = delete;

  void add(VkShaderStageFlagBits stage, const std::string& name) {
    const Spirv& code = *std::ranges::find_if(embeddedShaders(), [&](const Spirv& it) {
      const bool is_roomy =
          it.max_vertices >= variant_.max_vertices && it.max_triangles >= variant_.max_triangles;
      return it.name == name && (stage != VK_SHADER_STAGE_MESH_BIT_EXT || is_roomy);
    });
    modules_.push_back(device_.make(device_.vk().CreateShaderModule,
                                    device_.vk().DestroyShaderModule,
                                    {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = code.words.size_bytes(),
                                     .pCode = code.words.data()}));
    infos_.push_back({.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      .stage = stage,
                      .module = modules_.back().get(),
                      .pName = "main",
                      .pSpecializationInfo = &specialization_});
  }

  [[nodiscard]] std::span<const VkPipelineShaderStageCreateInfo> infos() const { return infos_; }

 private:
  static constexpr uint32_t kConstants = 5;

  const Device& device_;
  Variant variant_;
  std::array<uint32_t, kConstants> constants_;
  std::array<VkSpecializationMapEntry, kConstants> entries_{};
  VkSpecializationInfo specialization_ = {kConstants, entries_.data(), sizeof constants_,
                                          constants_.data()};
  std::vector<Owned<VkShaderModule>> modules_;
  std::vector<VkPipelineShaderStageCreateInfo> infos_;
};

VkPipeline makeCompute(const Device& device, VkPipelineLayout layout, Program program,
                       const Variant& variant) {
  Stages stages(device, variant);
  stages.add(VK_SHADER_STAGE_COMPUTE_BIT, program == Program::kCull ? "cull" : "compact");
  const VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                            .stage = stages.infos()[0],
                                            .layout = layout};
  VkPipeline pipeline = nullptr;
  check(device.vk().CreateComputePipelines(device.handle(), nullptr, 1, &info, nullptr, &pipeline),
        "compile a compute shader");
  return pipeline;
}

VkPipeline makeGraphics(const Device& device, VkPipelineLayout layout, Program program,
                        const Variant& variant) {
  Stages stages(device, variant);
  std::string suffix = variant.smooth_paint ? "_SMOOTH_PAINT" : "_FLAT_PAINT";
  if (variant.barycentric) suffix = "_BARYCENTRIC";
  if (program == Program::kVertex) {
    stages.add(VK_SHADER_STAGE_VERTEX_BIT,
               (variant.shading_rate ? "vertex_with_rate" : "vertex") + suffix);
  } else if (program == Program::kMesh) {
    stages.add(VK_SHADER_STAGE_MESH_BIT_EXT, "mesh" + suffix);
  } else {
    stages.add(VK_SHADER_STAGE_TASK_BIT_EXT, "task");
    stages.add(VK_SHADER_STAGE_MESH_BIT_EXT, "mesh_after_task" + suffix);
  }
  stages.add(VK_SHADER_STAGE_FRAGMENT_BIT, "fragment" + suffix);

  const VkPipelineFragmentShadingRateStateCreateInfoKHR rate = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR,
      .fragmentSize = {1, 1},
      .combinerOps = {VK_FRAGMENT_SHADING_RATE_COMBINER_OP_REPLACE_KHR,
                      VK_FRAGMENT_SHADING_RATE_COMBINER_OP_KEEP_KHR}};
  const VkPipelineRenderingCreateInfo formats = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
      .pNext = variant.shading_rate ? &rate : nullptr,
      .colorAttachmentCount = 1,
      .pColorAttachmentFormats = &kColorFormat,
      .depthAttachmentFormat = kDepthFormat};
  const VkPipelineVertexInputStateCreateInfo input = {
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkPipelineViewportStateCreateInfo viewport = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
      .viewportCount = 1,
      .scissorCount = 1};
  const VkPipelineRasterizationStateCreateInfo raster = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineDepthStencilStateCreateInfo depth = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      .depthTestEnable = VK_TRUE,
      .depthWriteEnable = VK_TRUE,
      .depthCompareOp = VK_COMPARE_OP_GREATER};
  const VkPipelineColorBlendAttachmentState opaque = {.colorWriteMask = 0xF};
  const VkPipelineColorBlendStateCreateInfo blend = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = 1,
      .pAttachments = &opaque};
  const std::array states = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR,
                             VK_DYNAMIC_STATE_CULL_MODE, VK_DYNAMIC_STATE_FRONT_FACE};
  const VkPipelineDynamicStateCreateInfo dynamic = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
      .dynamicStateCount = states.size(),
      .pDynamicStates = states.data()};
  const VkGraphicsPipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      .pNext = &formats,
      .stageCount = static_cast<uint32_t>(stages.infos().size()),
      .pStages = stages.infos().data(),
      .pVertexInputState = &input,
      .pInputAssemblyState = &assembly,
      .pViewportState = &viewport,
      .pRasterizationState = &raster,
      .pMultisampleState = &samples,
      .pDepthStencilState = &depth,
      .pColorBlendState = &blend,
      .pDynamicState = &dynamic,
      .layout = layout};
  VkPipeline pipeline = nullptr;
  check(device.vk().CreateGraphicsPipelines(device.handle(), nullptr, 1, &info, nullptr, &pipeline),
        "compile the shaders");
  return pipeline;
}

/// Clears what a program ignores, so that it is not compiled again for nothing.
Variant partFor(Program program, Variant variant) {
  if (program == Program::kCull) return {.has_lod = variant.has_lod, .counts = variant.counts};
  if (program == Program::kCompact) return {};
  if (program == Program::kVertex) {
    return {.smooth_paint = variant.smooth_paint, .shading_rate = variant.shading_rate};
  }
  if (program == Program::kMesh) variant.has_lod = false;
  variant.shading_rate = false;
  return variant;
}

}  // namespace

Pipelines::Pipelines(const Device& device)
    : device_(device),
      stages_(VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT |
              VK_SHADER_STAGE_COMPUTE_BIT) {
  if (device.adapter().abilities.mesh_shaders) {
    stages_ |= VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
  }
  const VkPushConstantRange range = {stages_, 0, sizeof(PushConstants)};
  layout_ = device.make(device.vk().CreatePipelineLayout, device.vk().DestroyPipelineLayout,
                        {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                         .pushConstantRangeCount = 1,
                         .pPushConstantRanges = &range});
}

void Pipelines::bind(VkCommandBuffer commands, Program program, Variant variant) {
  variant = partFor(program, variant);
  const bool computes = program == Program::kCull || program == Program::kCompact;
  Owned<VkPipeline>& pipeline = made_[{program, variant}];
  if (!pipeline) {
    const auto make = computes ? makeCompute : makeGraphics;
    pipeline =
        device_.own(make(device_, layout_.get(), program, variant), device_.vk().DestroyPipeline);
  }
  device_.vk().CmdBindPipeline(
      commands, computes ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS,
      pipeline.get());
}

void Pipelines::push(VkCommandBuffer commands, const PushConstants& constants) const {
  device_.vk().CmdPushConstants(commands, layout_.get(), stages_, 0, sizeof constants, &constants);
}

}  // namespace meshbake::preview
