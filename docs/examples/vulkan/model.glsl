// What model.h puts on the GPU, and the shading that both programs use.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require

layout(buffer_reference, scalar) buffer Words { uint at[]; };
#define MB_WORDS Words
#define MB_LOAD(words, index) words.at[index]
#include <meshbake/shader.h>

struct Instance {
  vec4 x, y, w;
  vec3 eye, color, cull_origin;
  float cull_scale, position_step, normal_step, near_distance, threshold;
};

layout(buffer_reference, scalar) readonly buffer Groups { MbGroupRecord at[]; };
layout(buffer_reference, scalar) readonly buffer Instances { Instance at[]; };

struct Scene {
  Words pool;
  Groups groups;
  Instances instances;
  Words places;
  vec3 eye;
  float near_distance;
};

// An attribute's slot is its place among the mesh's, and a normal comes right after the position.
vec3 positionOf(Words pool, Instance instance, MbPackedMeshlet meshlet, uint vertex) {
  return mbPackedPosition(pool, mbPackedAttribute(pool, meshlet, 0), vertex, instance.position_step);
}

// Zero if the mesh has none.
vec3 normalOf(Words pool, Instance instance, MbPackedMeshlet meshlet, uint vertex) {
  if (instance.normal_step < 0) return vec3(0);
  return mbPackedDirection(pool, mbPackedAttribute(pool, meshlet, 1), vertex, instance.normal_step).xyz;
}

// A lamp at the eye. `face` is the triangle's normal.
vec4 shade(Instance instance, vec3 position, vec3 normal, vec3 face) {
  float light = abs(dot(normalize(instance.normal_step < 0 ? face : normal), normalize(instance.eye - position)));
  return vec4(instance.color * (0.25 + 0.75 * light), 1);
}
