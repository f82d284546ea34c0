#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <utility>

#include "preview/shaders/gpu_frame.h"
#include "preview/vulkan/device.hpp"

namespace meshbake::preview {

enum class Program : uint8_t {
  kWalk,
  kCull,
  kBatches,
  kPyramid,
  kShade,
  kRaster,
  kFragments,
  kTaskAndMesh,  ///< From here on they are graphics pipelines.
  kMesh,
  kVertex
};

/// The choices that are compiled into a pipeline. Each program heeds those that concern it.
struct Variant {
  uint32_t max_vertices = 0, max_triangles = 0;
  bool deforms = false;
  uint32_t fragments = shared::kPlain;
  auto operator<=>(const Variant&) const = default;
};

/// Makes each pipeline when it is first bound. All have the one descriptor set of
/// shaders/bindings.glsl. The viewport, the scissor, the cull mode, the front face and the writing
/// of depths are dynamic.
class Pipelines {
 public:
  Pipelines(const Device& device, uint32_t texture_count);

  [[nodiscard]] uint32_t textureCount() const { return texture_count_; }
  void describe(const Buffer& uniforms, const GpuImage& picture,
                std::span<const vk::DescriptorImageInfo> textures) const;

  /// Comes before the others in each command buffer.
  void bindDescriptors(Commands commands) const;
  void bind(Commands commands, Program program, Variant variant = {});
  void push(Commands commands, const shared::Step& step) const;

 private:
  const Device& device_;
  uint32_t texture_count_;
  vk::ShaderStageFlags stages_;
  vk::raii::DescriptorSetLayout set_layout_ = nullptr;
  vk::raii::DescriptorPool pool_ = nullptr;
  vk::raii::DescriptorSet set_ = nullptr;
  vk::raii::PipelineLayout layout_ = nullptr;
  std::map<std::pair<Program, Variant>, vk::raii::Pipeline> made_;
};

}  // namespace meshbake::preview
