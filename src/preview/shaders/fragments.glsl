// What becomes of a fragment of either rasterizer.

#include "queues.glsl"
#include "samples.glsl"

void compete(uvec2 pixel, uint64_t value) {
  atomicMax(Samples(frame.samples).at[indexOf(pixel)], value);
}

// Of the nearest solid so far. A veil may also lie in it.
bool isInFront(uvec2 pixel, uint64_t value) {
  uint64_t solid = Samples(frame.samples).at[indexOf(pixel)];
  return current.phase == kVeiling ? (value | nameIn(~0ul)) >= solid : value > solid;
}

void coverByMaterial(uvec2 pixel, uint64_t value) {
  uint id;
  Cluster cluster = findCluster(nameIn(value), id);
  Fetcher from = fetcherOf(frame.world, POOL, cluster);
  Triangle triangle = fetchTriangle(frame.world, from, triangleIn(value));
  Look look = frame.world.look;
  Material material = frame.world.materials.at[from.instance.material];
  if (kFragments == kTested) {
    if (isSolidAt(look, 0, material, triangle, vec2(pixel) + 0.5)) compete(pixel, value);
    return;
  }
  MeshletFacts facts = factsOf(frame.world, from, cluster, id);
  Veil veil = veilAt(look, 0, material, facts, triangle, vec2(pixel) + 0.5);
  if (veil.sum.w == 0) return;
  [[unroll]] for (int i = 0; i < 4; ++i) {
    atomicMax(Veils(frame.veils).at[indexOf(pixel)].nearest[i], veil.nearest[i]);
    atomicAdd(Veils(frame.veils).at[indexOf(pixel)].sum[i], veil.sum[i]);
  }
}

void cover(uvec2 pixel, uint64_t value) {
  if (kFragments == kPlain) {
    compete(pixel, value);
  } else if (!isInFront(pixel, value)) {
    return;
  } else if (kFragments == kQueued) {
    append(kFragmentQueue, uvec4(pixel, unpackUint2x32(value)), kItemLanes);
  } else {
    coverByMaterial(pixel, value);
  }
}
