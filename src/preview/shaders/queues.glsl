// Queues between passes. What does not fit is counted and lost, and the CPU draws the frame again.

BY_ADDRESS(16) buffer Items { uvec4 at[]; };

#define HEAD(index) REPORT.heads[phaseOfHead(current.phase, index)][index]

Queue queueOf(uint head) {
  return frame.queues[queueAt(head)];
}

uint countOf(uint head) {
  return min(HEAD(head).count, queueOf(head).capacity);
}

uvec4 itemAt(uint head, uint index) {
  return Items(queueOf(head).items).at[index];
}

Cluster clusterAt(uint head, uint index) {
  uvec4 item = itemAt(head, index);
  return Cluster(item.x, item.y, item.z, item.w);
}

uint runQueue() {
  return current.phase == kLate ? kLateRunQueue : kRunQueue;
}

// Returns the first of `count` new places. The pass that reads them gives `per_group` to each
// workgroup, and loops where kMaxBatch workgroups are too few.
uint reserve(uint head, uint count, uint per_group) {
  uint first = atomicAdd(HEAD(head).count, count);
  // The count of a frame that will be refused must not wrap around.
  if (first > kMaxFrameMeshlets) atomicMin(HEAD(head).count, kMaxFrameMeshlets + 1);
  uint had = (first + per_group - 1) / per_group;
  uint needs = min((first + count + per_group - 1) / per_group, kMaxBatch);
  if (needs > had) atomicMax(HEAD(head).groups, needs);
  return first;
}

void store(uint head, uint index, uvec4 item) {
  if (index < queueOf(head).capacity) Items(queueOf(head).items).at[index] = item;
}

void append(uint head, uvec4 item, uint per_group) {
  store(head, reserve(head, 1, per_group), item);
}
