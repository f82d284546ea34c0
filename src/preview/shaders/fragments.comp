#version 460

// Takes the fragments that need their material. In a rasterizer, few lanes have one at any time.

#include "bindings.glsl"
#include "fragments.glsl"

layout(local_size_x = kItemLanes) in;

void main() {
  uint count = countOf(kFragmentQueue);
  for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * kItemLanes) {
    uvec4 item = itemAt(kFragmentQueue, i);
    if (isInFront(item.xy, packUint2x32(item.zw))) coverByMaterial(item.xy, packUint2x32(item.zw));
  }
}
