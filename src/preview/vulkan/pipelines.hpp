#pragma once

#include <compare>
#include <map>

#include "preview/shaders/shared.h"
#include "preview/vulkan/device.hpp"

namespace meshbake::preview {

/// See shaders/bindings.glsl.
struct PushConstants {
  shared::Uniforms uniforms;
  VkDeviceAddress pool, instances, groups, tally;
  VkDeviceAddress runs, survivors, dispatch, clusters, draws;
  uint32_t run_count;
  float snap;
};
static_assert(sizeof(PushConstants) == 128, "the most that every device takes");

enum class Program : uint8_t { kCull, kCompact, kTaskAndMesh, kMesh, kVertex };

/// The choices that are compiled into a pipeline. Each program heeds those that concern it.
struct Variant {
  uint32_t max_vertices = 0, max_triangles = 0;
  bool has_lod = false;
  bool counts = false;
  bool culls_triangles = false;
  bool smooth_paint = false;  ///< With the next, chooses among those of shaders/varyings.glsl.
  bool barycentric = false;
  bool shading_rate = false;
  auto operator<=>(const Variant&) const = default;
};

/// Makes each pipeline when it is first bound. The viewport, the scissor, the cull mode and the
/// front face are dynamic.
class Pipelines {
 public:
  explicit Pipelines(const Device& device);

  void bind(VkCommandBuffer commands, Program program, Variant variant);
  void push(VkCommandBuffer commands, const PushConstants& constants) const;

 private:
  const Device& device_;
  VkShaderStageFlags stages_;
  Owned<VkPipelineLayout> layout_;
  std::map<std::pair<Program, Variant>, Owned<VkPipeline>> made_;
};

}  // namespace meshbake::preview
