#version 460

// The second pass: a cluster record and an indirect draw for each survivor, in cluster order.

#include "bindings.glsl"

layout(local_size_x = kRunMeshlets) in;

shared uint earlier_survivors;

const uint kRate2x2 = 5;

void main() {
  uint lane = gl_LocalInvocationIndex;
  uint run_index = gl_WorkGroupID.x;
  uint bits = survivors.at[run_index];
  bool is_last = run_index + 1 == run_count;
  if (bits == 0 && !is_last) return;

  // A batch is short enough for each workgroup to count what precedes it.
  if (lane == 0) earlier_survivors = 0;
  barrier();
  uint sum = 0;
  for (uint i = lane; i < run_index; i += kRunMeshlets) sum += bitCount(survivors.at[i]);
  atomicAdd(earlier_survivors, sum);
  barrier();

  if (is_last && lane < 3) dispatch.at[lane] = lane == 0 ? earlier_survivors + bitCount(bits) : 1;
  if ((bits >> lane & 1) == 0) return;

  Run run = runs.at[run_index];
  Instance instance = instances.at[run.instance];
  Meshlet meshlet = loadMeshlet(run.first_meshlet + lane);
  float depth = project(instance.cull, toVec3(boundsOf(instance, meshlet).center)).z;
  uint id = earlier_survivors + bitCount(bits & ((1u << lane) - 1));
  clusters.at[id] =
      Cluster(run.instance, run.first_meshlet + lane, depth > uniforms.coarse_depth ? kRate2x2 : 0);
  draws.at[id] =
      Draw(meshlet.desc.primCount * 3, 1, meshlet.first_index, meshlet.vertex_offset, id);
}
