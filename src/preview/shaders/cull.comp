#version 460

// The first of two passes for the paths with no task stage: which meshlets of each run survive.

#include "bindings.glsl"
#include "survivors.glsl"

void main() {
  uint bits = testRun(runs.at[gl_WorkGroupID.x]);
  if (gl_LocalInvocationIndex == 0) survivors.at[gl_WorkGroupID.x] = bits;
}
