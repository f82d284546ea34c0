// Casts a ray per pixel, and finds its way back from the hit to the packed meshlet.
#version 460
#extension GL_EXT_ray_query : require
#include "model.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

struct MbRayMeshlet {
  uint mesh, page, meshlet, id, first_vertex, vertex_count, first_triangle, triangle_count;
};
layout(buffer_reference, scalar) readonly buffer RayMeshlets { MbRayMeshlet at[]; };

struct Cut {
  RayMeshlets meshlets;
  Words origins;
};
layout(buffer_reference, scalar) readonly buffer Cuts { Cut at[]; };

layout(push_constant, scalar) uniform Trace {
  Scene scene;
  uvec2 structure;
  Cuts cuts;  // Per instance.
  Words pixels;
} trace;

const float kFocal = 2;  // As in model.c.

vec4 shadeHit(uint index, uint primitive, vec2 weights) {
  Words pool = trace.scene.pool;
  Instance instance = trace.scene.instances.at[index];
  uint origin = trace.cuts.at[index].origins.at[primitive];
  MbRayMeshlet listed = trace.cuts.at[index].meshlets.at[origin / 256];
  MbPackedMeshlet meshlet = mbPackedMeshlet(pool, trace.scene.places.at[listed.page], listed.meshlet);
  uvec3 corners = mbPackedTriangle(pool, meshlet, origin % 256);
  mat3 positions, normals;
  for (int k = 0; k < 3; ++k) {
    positions[k] = positionOf(pool, instance, meshlet, corners[k]);
    normals[k] = normalOf(pool, instance, meshlet, corners[k]);
  }
  vec3 mix = vec3(1 - weights.x - weights.y, weights);
  vec3 face = cross(positions[1] - positions[0], positions[2] - positions[0]);
  return shade(instance, positions * mix, normals * mix, face);
}

void main() {
  uvec2 size = gl_NumWorkGroups.xy * gl_WorkGroupSize.xy;
  vec2 screen = (gl_GlobalInvocationID.xy + 0.5) / size * 2 - 1;
  rayQueryEXT query;
  rayQueryInitializeEXT(query, accelerationStructureEXT(trace.structure),
                        gl_RayFlagsCullBackFacingTrianglesEXT, 0xFF, trace.scene.eye,
                        trace.scene.near_distance, vec3(screen / vec2(kFocal, -kFocal), -1), 1e30);
  while (rayQueryProceedEXT(query)) {}
  if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT) return;
  trace.pixels.at[gl_GlobalInvocationID.y * size.x + gl_GlobalInvocationID.x] =
      packUnorm4x8(shadeHit(rayQueryGetIntersectionInstanceIdEXT(query, true),
                            rayQueryGetIntersectionPrimitiveIndexEXT(query, true),
                            rayQueryGetIntersectionBarycentricsEXT(query, true)));
}
