#version 460

// Cuts the queues of large clusters, one per workgroup, into batches that one draw call takes.

#include "bindings.glsl"
#include "queues.glsl"

layout(local_size_x = kItemLanes) in;

void main() {
  uint head = kLargeQueue + gl_WorkGroupID.x;
  Queue queue = queueOf(head);
  uint count = countOf(head);
  for (uint i = gl_LocalInvocationIndex; i * kMaxBatch < queue.capacity; i += kItemLanes) {
    Items(queue.batches).at[i] = uvec4(min(count - min(count, i * kMaxBatch), kMaxBatch), 1, 1, 0);
  }
}
