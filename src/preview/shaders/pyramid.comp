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
  uvec4 below = is_lowest ? uvec4(0, frame.width, frame.height, 0) : frame.levels[current.index - 1];
  uint farthest = ~0u;
  [[unroll]] for (uint corner = 0; corner < 4; ++corner) {
    uvec2 texel = min(gl_GlobalInvocationID.xy * 2 + uvec2(corner & 1, corner >> 1), below.yz - 1);
    uint at = below.x + texel.y * below.y + texel.x;
    farthest = min(farthest, is_lowest ? uint(Samples(frame.samples).at[at] >> 32) : pyramid.at[at]);
  }

  [[unroll]] for (uint up = 0; up < kLevelsPerReduction; ++up) {
    uvec4 level = frame.levels[current.index + up];
    uvec2 texel = gl_GlobalInvocationID.xy >> up;
    uint reach = 1u << up;
    if (((own.x | own.y) & (reach - 1)) == 0) {
      uint half_reach = reach / 2;
      if (up > 0) {
        farthest = min(min(farthest, tile[own.y][own.x + half_reach]),
                       min(tile[own.y + half_reach][own.x], tile[own.y + half_reach][own.x + half_reach]));
      }
      tile[own.y][own.x] = farthest;
      if (all(lessThan(texel, level.yz))) pyramid.at[level.x + texel.y * level.y + texel.x] = farthest;
    }
    barrier();
  }
}
