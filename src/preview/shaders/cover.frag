#version 460

// A fragment of the hardware's rasterizer. The depth buffer only spares work here.

#include "bindings.glsl"
#include "fragments.glsl"

layout(early_fragment_tests) in;
layout(location = 0) flat in uvec2 first_name;  // That of the primitive whose ID is 0.

void main() {
  if (gl_HelperInvocation) return;
  uint64_t name = packUint2x32(first_name) + gl_PrimitiveID;
  cover(uvec2(gl_FragCoord.xy), sampleOf(min(gl_FragCoord.z, 1), name));
}
