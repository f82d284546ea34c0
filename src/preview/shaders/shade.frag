#version 460

#include "bindings.glsl"
#include "varyings.glsl"

#if VARYINGS == BARYCENTRIC
#extension GL_EXT_fragment_shader_barycentric : require
layout(location = 0) pervertexEXT in uvec3 source[];
#else
layout(location = 0) in vec3 normal;
layout(location = 1) in PAINT paint;
#endif

layout(location = 0) out vec4 color;

void main() {
  // The division matters where a fragment covers several pixels.
  vec2 slope = vec2(dFdx(gl_FragCoord.w) / dFdx(gl_FragCoord.x),
                    dFdy(gl_FragCoord.w) / dFdy(gl_FragCoord.y));
#if VARYINGS == BARYCENTRIC
  Instance instance = instances.at[source[0].y];
  Meshlet meshlet = loadMeshlet(source[0].z);
  vec3 normal = vec3(0), paint = vec3(0);
  [[unroll]] for (int i = 0; i < 3; ++i) {
    normal += gl_BaryCoordEXT[i] * loadNormal(pool, instance, source[i].x);
    paint += gl_BaryCoordEXT[i] * loadPaint(pool, uniforms, instance, meshlet, source[i].x);
  }
#endif
  vec3 facing = normal == vec3(0) ? faceNormal(uniforms, gl_FragCoord.xy, gl_FragCoord.w, slope)
                                  : (gl_FrontFacing ? normal : -normal);
  color = vec4(shade(uniforms, facing, decodePaint(paint)), 1);
}
