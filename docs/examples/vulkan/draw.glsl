// What the three stages of draw_pack.c share.
#include "model.glsl"

layout(push_constant, scalar) uniform Draw {
  Scene scene;
  Words drawn;  // Counts meshlets.
  uint instance, has_lod;
  uint page, first_meshlet, meshlet_count;  // A segment.
} draw;

const uint kTaskSize = 32;

struct Survivors {
  uint meshlets[kTaskSize];
};
