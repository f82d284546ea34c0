#version 460

// Turns runs into clusters for the two rasterizers. Far-off groups have few meshlets, so a
// workgroup takes several runs, and deals their meshlets out to its lanes.

#include "bindings.glsl"
#include "runs.glsl"

layout(local_size_x = kItemLanes) in;

// VkDrawIndexedIndirectCommand
struct Draw {
  uint index_count, instance_count, first_index, vertex_offset, first_instance;
};
BY_ADDRESS(4) writeonly buffer Draws { Draw at[]; };

// What becomes of a meshlet.
const uint kSmall = 0, kLarge = 1, kPutOff = 2, kDropped = 3;

shared uvec4 runs[kRunsPerGroup];
shared uint fates[kRunsPerGroup][kDropped];  // A bit for each member.

bool isSmall(Cluster cluster, MbBounds bounds) {
  if (frame.small_side == 0) return false;
  Footprint print = footprintOf(frame.world.draw, cluster.placement, bounds.center, bounds.radius);
  vec2 sides = print.high - print.low;
  const float kReach = 1e6;  // In pixels: how far the rasterizer's integers go past the picture.
  return print.is_known && max(sides.x, sides.y) < frame.small_side &&
         max(abs(print.low.x), abs(print.low.y)) < kReach;
}

uint fateOf(Cluster cluster) {
  Sight sight = sightOf(frame.world, cluster.placement);
  if (!isInCut(sight, cluster)) return kDropped;
  MbBounds bounds = boundsOf(frame.world, POOL, cluster);
  bool is_small = isSmall(cluster, bounds);
  if (!is_small && frame.path == kTaskPath) return kLarge;
  uint verdict = verdictOn(sight, cluster, bounds);
  if (verdict == kDrawn) return is_small ? kSmall : kLarge;
  return verdict == kOccluded ? kPutOff : kDropped;
}

uvec4 itemOf(Cluster first, uint member) {
  return uvec4(first.placement, first.page, first.meshlet + member, first.number + member);
}

// The cluster ID of a draw is its place in the queue.
void storeDraw(uint queue, uint place, uvec4 item, uint meshlets) {
  if (place >= queueOf(queue).capacity) return;
  uint first = firstIndexOf(item.y, item.z);
  Draws(queueOf(queue).draws).at[place] =
      Draw(firstIndexOf(item.y, item.z + meshlets) - first, 1, first, 0, place);
}

void addLarge(uint queue, uvec4 run, Cluster first, uint members) {
  if (frame.path == kTaskPath) {
    store(queue, atomicAdd(HEAD(queue).count, 1), uvec4(run.xyz, members));
    return;
  }
  // On the indexed path, neighbours share a draw.
  uint leaders = frame.path == kIndexedPath ? members & ~(members << 1) : members;
  uint place = atomicAdd(HEAD(queue).count, bitCount(leaders));
  for (; leaders != 0; leaders &= leaders - 1, ++place) {
    uint member = findLSB(leaders);
    uint neighbours = min(uint(findLSB(~(members >> member))), kRunMeshlets);
    store(queue, place, itemOf(first, member));
    if (frame.path == kMeshPath) continue;
    storeDraw(queue, place, itemOf(first, member), frame.path == kIndexedPath ? neighbours : 1);
  }
}

void passOn(uvec4 run, uint small, uint large) {
  Instance instance = instanceOf(frame.world, run.x);
  Cluster first = clusterOf(run, 0);
  uint kind = uint(current.phase == kVeiling ||
                   needsAlphaTest(frame.world.look.view, materialFlagsOf(instance)));
  if (large != 0) {
    uint sides = instance.flags & (kClockwise | kDoubleSided);
    addLarge(kLargeQueue + kind * kSideKinds + sides, run, first, large);
  }
  // Drivers merge the atomics of a subgroup only where all lanes have one address.
  [[unroll]] for (uint queue = kSmallQueue; queue < kLargeQueue; ++queue) {
    if (small == 0 || queue != kSmallQueue + kind) continue;
    uint place = reserve(queue, bitCount(small), 1);
    for (; small != 0; small &= small - 1) store(queue, place++, itemOf(first, findLSB(small)));
  }
}

void cullRuns(uint first, uint count) {
  uint lane = gl_LocalInvocationIndex;
  if (lane < kRunsPerGroup) {
    runs[lane] = first + lane < count ? itemAt(runQueue(), first + lane) : uvec4(0);
    fates[lane] = uint[kDropped](0, 0, 0);
  }
  barrier();
  for (uint run = 0, rank = lane;; rank += kItemLanes) {
    for (; run < kRunsPerGroup && rank >= bitCount(runs[run].w); ++run) {
      rank -= bitCount(runs[run].w);
    }
    if (run == kRunsPerGroup) break;
    uint member = nthBit(runs[run].w, rank);
    uint fate = fateOf(clusterOf(runs[run], member));
    if (fate != kDropped) atomicOr(fates[run][fate], 1u << member);
  }
  barrier();
  if (lane < kRunsPerGroup && first + lane < count) {
    putOff(runs[lane], fates[lane][kPutOff]);
    passOn(runs[lane], fates[lane][kSmall], fates[lane][kLarge]);
  }
}

void main() {
  uint first = gl_WorkGroupID.x * kRunsPerGroup, count = countOf(runQueue());
  for (; first < count; first += gl_NumWorkGroups.x * kRunsPerGroup) cullRuns(first, count);
}
