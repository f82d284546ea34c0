#include "preview/vulkan/pipelines.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "preview/vulkan/spirv.hpp"

namespace meshbake::preview {
namespace {

using Stage = vk::ShaderStageFlagBits;

enum Binding : uint8_t { kFrameBinding, kPictureBinding, kTexturesBinding };

/// The shaders of one pipeline, with their specialization constants.
class Stages {
 public:
  Stages(const Device& device, const Variant& variant)
      : device_(device),
        variant_(variant),
        constants_{device.adapter().mesh_group_size,
                   variant.deforms,
                   variant.fragments,
                   variant.max_vertices,
                   variant.max_triangles,
                   device.adapter().mesh_subgroups} {
    for (uint32_t id = 0; id < entries_.size(); ++id)
      entries_[id] = vk::SpecializationMapEntry{id, id * 4, 4};
  }
  Stages(const Stages&) = delete;
  Stages& operator=(const Stages&) = delete;

  void add(Stage stage, std::string_view name) {
    const Spirv& code = *std::ranges::find_if(embeddedShaders(), [&](const Spirv& it) {
      const bool is_roomy =
          it.max_vertices >= variant_.max_vertices && it.max_triangles >= variant_.max_triangles;
      return it.name == name && (stage != Stage::eMeshEXT || is_roomy);
    });
    modules_.push_back(device_.handle().createShaderModule(
        {.codeSize = code.words.size_bytes(), .pCode = code.words.data()}));
    infos_.push_back({.stage = stage,
                      .module = modules_.back(),
                      .pName = "main",
                      .pSpecializationInfo = &specialization_});
  }

  [[nodiscard]] std::span<const vk::PipelineShaderStageCreateInfo> infos() const { return infos_; }

 private:
  static constexpr uint32_t kConstants = 6;

  const Device& device_;
  Variant variant_;
  std::array<uint32_t, kConstants> constants_;
  std::array<vk::SpecializationMapEntry, kConstants> entries_;
  vk::SpecializationInfo specialization_ = {kConstants, entries_.data(), sizeof constants_,
                                            constants_.data()};
  std::vector<vk::raii::ShaderModule> modules_;
  std::vector<vk::PipelineShaderStageCreateInfo> infos_;
};

vk::raii::Pipeline makeCompute(const Device& device, vk::PipelineLayout layout, Program program,
                               const Variant& variant) {
  constexpr std::array kNames = {"walk",  "cull",   "batches",  "pyramid",
                                 "shade", "raster", "fragments"};
  Stages stages(device, variant);
  stages.add(Stage::eCompute, kNames.at(static_cast<size_t>(program)));
  return device.handle().createComputePipeline(nullptr,
                                               {.stage = stages.infos()[0], .layout = layout});
}

vk::raii::Pipeline makeGraphics(const Device& device, vk::PipelineLayout layout, Program program,
                                const Variant& variant) {
  Stages stages(device, variant);
  if (program == Program::kVertex) {
    stages.add(Stage::eVertex, "vertex");
  } else if (program == Program::kMesh) {
    stages.add(Stage::eMeshEXT, "mesh");
  } else {
    stages.add(Stage::eTaskEXT, "task");
    stages.add(Stage::eMeshEXT, "mesh_after_task");
  }
  stages.add(Stage::eFragment, "fragment");

  const vk::PipelineRenderingCreateInfo formats = {.depthAttachmentFormat = kDepthFormat};
  const vk::PipelineVertexInputStateCreateInfo input;
  const vk::PipelineInputAssemblyStateCreateInfo assembly = {
      .topology = vk::PrimitiveTopology::eTriangleList};
  const vk::PipelineViewportStateCreateInfo viewport = {.viewportCount = 1, .scissorCount = 1};
  const vk::PipelineRasterizationStateCreateInfo raster = {.lineWidth = 1};
  const vk::PipelineMultisampleStateCreateInfo samples;
  const vk::PipelineDepthStencilStateCreateInfo depth = {
      .depthTestEnable = vk::True, .depthCompareOp = vk::CompareOp::eGreaterOrEqual};
  using enum vk::DynamicState;
  const std::array states = {eViewport, eScissor, eCullMode, eFrontFace, eDepthWriteEnable};
  const vk::PipelineDynamicStateCreateInfo dynamic = {.dynamicStateCount = states.size(),
                                                      .pDynamicStates = states.data()};
  return device.handle().createGraphicsPipeline(
      nullptr, {.pNext = &formats,
                .stageCount = static_cast<uint32_t>(stages.infos().size()),
                .pStages = stages.infos().data(),
                .pVertexInputState = &input,
                .pInputAssemblyState = &assembly,
                .pViewportState = &viewport,
                .pRasterizationState = &raster,
                .pMultisampleState = &samples,
                .pDepthStencilState = &depth,
                .pDynamicState = &dynamic,
                .layout = layout});
}

}  // namespace

Pipelines::Pipelines(const Device& device, uint32_t texture_count)
    : device_(device),
      texture_count_(texture_count),
      stages_(Stage::eVertex | Stage::eFragment | Stage::eCompute) {
  if (device.adapter().abilities.mesh_shaders) stages_ |= Stage::eTaskEXT | Stage::eMeshEXT;
  using enum vk::DescriptorType;
  const auto bindings = std::to_array<vk::DescriptorSetLayoutBinding>(
      {{kFrameBinding, eUniformBuffer, 1, stages_},
       {kPictureBinding, eStorageImage, 1, Stage::eCompute},
       {kTexturesBinding, eCombinedImageSampler, texture_count,
        Stage::eFragment | Stage::eCompute}});
  std::array<vk::DescriptorPoolSize, bindings.size()> sizes;
  for (const auto& it : bindings) sizes[it.binding] = {it.descriptorType, it.descriptorCount};

  const vk::raii::Device& handle = device.handle();
  set_layout_ = handle.createDescriptorSetLayout(
      {.bindingCount = bindings.size(), .pBindings = bindings.data()});
  pool_ =
      handle.createDescriptorPool({.flags = vk::DescriptorPoolCreateFlagBits::eFreeDescriptorSet,
                                   .maxSets = 1,
                                   .poolSizeCount = sizes.size(),
                                   .pPoolSizes = sizes.data()});
  set_ = std::move(handle.allocateDescriptorSets(
      {.descriptorPool = pool_, .descriptorSetCount = 1, .pSetLayouts = &*set_layout_})[0]);
  const vk::PushConstantRange range = {stages_, 0, sizeof(shared::Step)};
  layout_ = handle.createPipelineLayout({.setLayoutCount = 1,
                                         .pSetLayouts = &*set_layout_,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &range});
}

void Pipelines::describe(const Buffer& uniforms, const GpuImage& picture,
                         std::span<const vk::DescriptorImageInfo> textures) const {
  using enum vk::DescriptorType;
  const vk::DescriptorBufferInfo frame = {uniforms.handle, 0, vk::WholeSize};
  const vk::DescriptorImageInfo target = {nullptr, picture.view, vk::ImageLayout::eGeneral};
  const auto writes =
      std::to_array<vk::WriteDescriptorSet>({{.dstSet = set_,
                                              .dstBinding = kFrameBinding,
                                              .descriptorCount = 1,
                                              .descriptorType = eUniformBuffer,
                                              .pBufferInfo = &frame},
                                             {.dstSet = set_,
                                              .dstBinding = kPictureBinding,
                                              .descriptorCount = 1,
                                              .descriptorType = eStorageImage,
                                              .pImageInfo = &target},
                                             {.dstSet = set_,
                                              .dstBinding = kTexturesBinding,
                                              .descriptorCount = texture_count_,
                                              .descriptorType = eCombinedImageSampler,
                                              .pImageInfo = textures.data()}});
  device_.handle().updateDescriptorSets(writes, {});
}

void Pipelines::bindDescriptors(Commands commands) const {
  for (const auto point : {vk::PipelineBindPoint::eCompute, vk::PipelineBindPoint::eGraphics}) {
    commands.bindDescriptorSets(point, layout_, 0, *set_, {});
  }
}

void Pipelines::bind(Commands commands, Program program, Variant variant) {
  const bool computes = program < Program::kTaskAndMesh;
  if (program == Program::kShade || program == Program::kFragments || program == Program::kVertex) {
    variant.max_vertices = variant.max_triangles =
        0;  // So they are not compiled again for nothing.
  }
  vk::raii::Pipeline& pipeline = made_.try_emplace({program, variant}, nullptr).first->second;
  if (!*pipeline)
    pipeline = (computes ? makeCompute : makeGraphics)(device_, layout_, program, variant);
  commands.bindPipeline(
      computes ? vk::PipelineBindPoint::eCompute : vk::PipelineBindPoint::eGraphics, pipeline);
}

void Pipelines::push(Commands commands, const shared::Step& step) const {
  commands.pushConstants<shared::Step>(layout_, stages_, 0, step);
}

}  // namespace meshbake::preview
