#version 460

// Colours each pixel from the triangle that its sample names, under its veil. With coarse shading,
// a lane takes 2 by 2 pixels.

#include "bindings.glsl"
#include "samples.glsl"

layout(local_size_x = kTileSide, local_size_y = kTileSide) in;
layout(binding = 1, rgba8) uniform writeonly image2D picture;

vec3 colorOf(uint64_t name, vec2 pixel) {
  uint id;
  Cluster cluster = findCluster(name, id);
  Fetcher from = fetcherOf(frame.world, POOL, cluster);
  return shadePixel(frame.world.look, 0, frame.world.materials.at[from.instance.material],
                    factsOf(frame.world, from, cluster, id),
                    fetchTriangle(frame.world, from, triangleIn(name)), pixel);
}

void main() {
  uint side = shadedSide(frame.coarse_depth);
  uint64_t coarse_name = ~0ul;  // The triangle whose colour is in `solid`, if that may be reused.
  vec3 solid;
  [[dont_unroll]] for (uint i = 0; i < side * side; ++i) {
    uvec2 pixel = gl_GlobalInvocationID.xy * side + uvec2(i & 1, i >> 1);
    if (pixel.x >= frame.width || pixel.y >= frame.height) continue;
    uint64_t value = Samples(frame.samples).at[indexOf(pixel)];
    uint64_t name = nameIn(value);
    if (value == 0) {
      solid = kBackgroundColor;
      coarse_name = ~0ul;
    } else if (name != coarse_name) {
      bool is_coarse = side > 1 && uint(value >> 32) < depthKey(frame.coarse_depth);
      solid = colorOf(name, is_coarse ? vec2(pixel | 1) : vec2(pixel) + 0.5);
      coarse_name = is_coarse ? name : ~0ul;
    }
    vec3 color = solid;
    if (frame.veils != 0) {
      color = finalColor(frame.world.look.view, Veils(frame.veils).at[indexOf(pixel)], solid);
    }
    imageStore(picture, ivec2(pixel), vec4(srgbOf(color), 1));
  }
}
