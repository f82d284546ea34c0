// The visibility buffer. A pixel's sample is its depth above a number that names its triangle in
// the whole field. The largest wins, so neither culling nor the order of drawing decides a tie.

#include "occlusion.glsl"

BY_ADDRESS(8) buffer Samples { uint64_t at[]; };
BY_ADDRESS(16) buffer Veils { Veil at[]; };

const float kSubpixels = 256;  // Both rasterizers round a vertex to this grid.

// From view space to steps of that grid from the picture's corner.
vec2 snapped(vec3 point) {
  Look look = frame.world.look;
  precise vec2 pixel = look.half_size + vec2(-point.x, point.y) * (look.focal_length / point.z);
  return roundEven(pixel * kSubpixels);
}

// Whether snapped() means anything: in front of the eye, and not far outside the picture.
bool canSnap(vec3 point) {
  vec2 clip = abs(point.xy * frame.world.draw.scale);
  return -point.z >= frame.world.draw.near_distance && max(clip.x, clip.y) < -2 * point.z;
}

// The hardware rounds this to the same place, so its triangles meet the compute rasterizer's.
vec4 clipPositionOf(vec3 point) {
  Lens lens = frame.world.draw;
  vec2 clip = point.xy * lens.scale;
  if (canSnap(point)) {
    clip = (snapped(point) / (kSubpixels * frame.world.look.half_size) - 1) * -point.z;
  }
  return vec4(clip, lens.near_distance, -point.z);
}

// That of its first triangle.
uint64_t nameOf(Cluster cluster) {
  uint64_t copy = cluster.placement / frame.world.instance_count;
  return (copy << frame.number_bits | cluster.number) << frame.triangle_bits;
}

uint64_t nameIn(uint64_t value) {
  return value & ~(uint64_t(frame.depth_mask) << 32);
}

uint triangleIn(uint64_t name) {
  return uint(name) & ((1u << frame.triangle_bits) - 1);
}

// Undoes nameOf(). `id` gets the meshlet's number in the pack.
Cluster findCluster(uint64_t name, out uint id) {
  World world = frame.world;
  name >>= frame.triangle_bits;
  uint number = uint(name & ((1ul << frame.number_bits) - 1));
  uint index = 0;
  for (uint count = world.instance_count; count > 1; count -= count / 2) {
    if (world.instances.at[index + count / 2].first_number <= number) index += count / 2;
  }
  Mesh mesh = world.meshes.at[world.instances.at[index].mesh];
  uint in_mesh = number - world.instances.at[index].first_number;
  uint at = mesh.first_group;
  for (uint count = mesh.group_count; count > 1; count -= count / 2) {
    uint middle = world.mesh_groups.at[at + count / 2];
    if (world.group_facts.at[middle].first_number <= in_mesh) at += count / 2;
  }
  MbGroupRecord group = world.groups.at[world.mesh_groups.at[at]];
  GroupFacts facts = world.group_facts.at[world.mesh_groups.at[at]];
  uint in_group = in_mesh - facts.first_number;
  id = facts.first_id + in_group;
  return Cluster(uint(name >> frame.number_bits) * world.instance_count + index,
                 Words(frame.page_words).at[group.page], (group.meshlets & 0xFFFF) + in_group,
                 number);
}

uint indexOf(uvec2 pixel) {
  return pixel.y * frame.width + pixel.x;
}

uint64_t sampleOf(float depth, uint64_t name) {
  return uint64_t(depthKey(depth)) << 32 | name;
}
