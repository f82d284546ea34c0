#version 460

// Makes four levels of a pyramid of the farthest depths, from the level below or from the samples.

#include "bindings.glsl"
#include "samples.glsl"

layout(local_size_x = kTileSide, local_size_y = kTileSide) in;

shared uint tile[kTileSide][kTileSide];

void main() {
  Results pyramid = Results(current.phase == kEarly ? frame.early_pyramid : frame.final_pyramid);
  uvec2 own = gl_LocalInvocationID.xy;
  bool is_lowest = current.index == 0;
  uvec4 below = uvec4(0, frame.width, frame.height, 0);
  if (!is_lowest) below = frame.levels[current.index - 1];
  uint farthest = ~0u;
  [[unroll]] for (uint corner = 0; corner < 4; ++corner) {
    uvec2 texel = gl_GlobalInvocationID.xy * 2 + uvec2(corner & 1, corner >> 1);
    uint at = texelOf(below, min(texel, below.yz - 1));
    uint depth = is_lowest ? uint(Samples(frame.samples).at[at] >> 32) : pyramid.at[at];
    farthest = min(farthest, depth);
  }

  [[unroll]] for (uint up = 0; up < kLevelsPerReduction; ++up) {
    uvec4 level = frame.levels[current.index + up];
    uvec2 texel = gl_GlobalInvocationID.xy >> up;
    if (((own.x | own.y) & ((1u << up) - 1)) == 0) {
      if (up > 0) {
        uvec2 other = own + (1u << (up - 1));
        farthest = min(min(farthest, tile[own.y][other.x]),
                       min(tile[other.y][own.x], tile[other.y][other.x]));
      }
      tile[own.y][own.x] = farthest;
      if (all(lessThan(texel, level.yz))) pyramid.at[texelOf(level, texel)] = farthest;
    }
    barrier();
  }
}
