#version 460

// The ordinary vertex pipeline. The draw's first instance is its cluster ID.

#if SHADING_RATE
#extension GL_EXT_fragment_shading_rate : require
#endif

#include "bindings.glsl"
#include "varyings.glsl"

layout(location = 0) out vec3 normal;
layout(location = 1) out PAINT paint;

void main() {
  Cluster cluster = clusters.at[gl_InstanceIndex];
  Instance instance = instances.at[cluster.instance];
  uint vertex = gl_VertexIndex * instance.stride;
  gl_Position = clipPosition(instance, vertex);
  normal = loadNormal(pool, instance, vertex);
  paint = encodePaint(loadPaint(pool, uniforms, instance, loadMeshlet(cluster.meshlet), vertex));
#if SHADING_RATE
  gl_PrimitiveShadingRateEXT = int(cluster.shading_rate);
#endif
}
