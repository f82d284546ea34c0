// The push constants, which are all that the shaders bind. vulkan/pipelines.hpp mirrors them.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require

#include "shared.h"

layout(constant_id = 1) const bool kHasLod = false;
layout(constant_id = 2) const bool kCounts = false;
layout(constant_id = 3) const bool kCullsTriangles = false;

// VkDrawIndexedIndirectCommand
struct Draw {
  uint index_count, instance_count, first_index, vertex_offset, first_instance;
};

#define RECORDS(align) layout(buffer_reference, std430, buffer_reference_align = align)
RECORDS(16) readonly buffer Meshlets { Meshlet at[]; };
RECORDS(16) readonly buffer Instances { Instance at[]; };
RECORDS(16) readonly buffer Groups { Group at[]; };
RECORDS(16) readonly buffer Runs { Run at[]; };
RECORDS(4) buffer Tally { Counters all; };
RECORDS(4) buffer Results { uint at[]; };
RECORDS(4) buffer Clusters { Cluster at[]; };
RECORDS(4) buffer Draws { Draw at[]; };

layout(push_constant, std430) uniform Push {
  Uniforms uniforms;
  Words pool;
  Instances instances;
  Groups groups;
  Tally tally;
  // These belong to one batch of runs.
  Runs runs;
  Results survivors;  // A bit per meshlet, a word per run.
  Results dispatch;   // VkDrawMeshTasksIndirectCommandEXT; its first word is also the draw count.
  Clusters clusters;
  Draws draws;
  uint run_count;
  float snap;  // How far the rasterizer may move a vertex, in pixels.
};

Meshlet loadMeshlet(uint index) {
  return Meshlets(pool).at[index];
}

vec4 clipPosition(Instance instance, uint vertex) {
  vec3 clip = project(instance.draw, loadPosition(pool, instance, vertex));
  return vec4(clip.xy, uniforms.near_distance, clip.z);
}
