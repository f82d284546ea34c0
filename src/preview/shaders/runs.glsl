// The tests on a run: up to 32 meshlets of one group and one placement. Its item has the placement,
// the group, how many of the group's meshlets come before the run, and a bit for each to test.

#include "occlusion.glsl"
#include "queues.glsl"
#include "streaming.glsl"

Cluster clusterOf(uvec4 run, uint member) {
  MbGroupRecord group = frame.world.groups.at[run.y];
  uint skipped = run.z + member;
  uint number = instanceOf(frame.world, run.x).first_number +
                frame.world.group_facts.at[run.y].first_number + skipped;
  return Cluster(run.x, pageWordOf(group.page), (group.meshlets & 0xFFFF) + skipped, number);
}

// Its group's error shows, so it is in the cut unless finer meshlets are there to replace it.
bool isInCut(Sight sight, Cluster cluster) {
  uint source = sourceOf(frame.world, POOL, cluster);
  if (source == MB_NONE) return true;
  MbGroupRecord group = frame.world.groups.at[source];
  return !groupShows(sight, group) || !isLoaded(group);
}

void count(uint verdict, Cluster cluster) {
  uint64_t triangles = mbPackedMeshlet(POOL, cluster.page, cluster.meshlet).primCount;
  // Drivers merge the atomics of a subgroup only where the address is a constant.
  [[unroll]] for (uint kind = 0; kind <= kOccluded; ++kind) {
    if (verdict != kind) continue;
    atomicAdd(REPORT.meshlets[kind], 1ul);
    atomicAdd(REPORT.triangles[kind], triangles);
  }
}

// On a meshlet of the cut. In the early phase, kOccluded only puts it off.
uint verdictOn(Sight sight, Cluster cluster, MbBounds bounds) {
  uint verdict = cullVerdict(sight, bounds);
  if (verdict == kDrawn && isOccluded(cluster.placement, bounds.center, bounds.radius)) {
    if (current.phase == kEarly) return kOccluded;
    verdict = kOccluded;
  }
  if (isCounted()) count(verdict, cluster);

  // The walk asks for most such groups, but not for one whose sphere it culled.
  uint source = sourceOf(frame.world, POOL, cluster);
  if (verdict == kDrawn && source != MB_NONE && groupShows(sight, frame.world.groups.at[source])) {
    demand(sight, frame.world.groups.at[source]);
  }
  return verdict;
}

// Leaves the occluded members of a run to the late phase.
void putOff(uvec4 run, uint members) {
  if (current.phase == kEarly && members != 0) {
    append(kLateRunQueue, uvec4(run.xyz, members), kRunsPerGroup);
  }
}
