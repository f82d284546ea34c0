// Tests a run of meshlets with one workgroup. Subgroups may be of any size.

layout(local_size_x = kRunMeshlets) in;

shared uint survivor_bits;

bool survives(Instance instance, Meshlet meshlet) {
  if (kHasLod) {
    if (!errorShows(instance, groups.at[meshlet.lod.group])) return false;
    uint source = meshlet.lod.source;
    if (source != MB_NONE && errorShows(instance, groups.at[source])) return false;
  }
  uint verdict = cullVerdict(instance, meshlet, uniforms.culling);
  if (kCounts) {
    // Drivers merge the atomics of a subgroup only where the address is a constant.
    [[unroll]] for (uint kind = 0; kind < kOtherLevel; ++kind) {
      if (verdict != kind) continue;
      atomicAdd(tally.all.meshlets[kind], 1);
      atomicAdd(tally.all.triangles[kind], meshlet.desc.primCount);
    }
  }
  return verdict == kDrawn;
}

// Returns a bit for each meshlet to draw. The whole workgroup must call it.
uint testRun(Run run) {
  uint lane = gl_LocalInvocationIndex;
  if (lane == 0) survivor_bits = 0;
  barrier();
  if (lane < run.meshlet_count &&
      survives(instances.at[run.instance], loadMeshlet(run.first_meshlet + lane))) {
    atomicOr(survivor_bits, 1u << lane);
  }
  barrier();
  return survivor_bits;
}
