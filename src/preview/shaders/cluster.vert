#version 460

// The ordinary vertex pipeline. A draw's first instance is its cluster ID. On the indexed path, it
// may go on into the meshlets after that cluster's.

#include "bindings.glsl"
#include "queues.glsl"
#include "samples.glsl"

layout(location = 0) flat out uvec2 first_name;

void main() {
  Cluster first = clusterAt(current.index, gl_InstanceIndex);
  uint meshlet = gl_VertexIndex >> 8;
  Cluster cluster =
      Cluster(first.placement, first.page, meshlet, first.number + meshlet - first.meshlet);
  Fetcher from = fetcherOf(frame.world, POOL, cluster);
  gl_Position = clipPositionOf(fetchPosition(frame.world, from, gl_VertexIndex & 0xFF));
  uint earlier = (firstIndexOf(first.page, meshlet) - firstIndexOf(first.page, first.meshlet)) / 3;
  first_name = unpackUint2x32(nameOf(cluster) - earlier);
}
