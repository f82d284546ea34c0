#version 460

// One level of the walk down the hierarchies, with a lane for each node or group that is in view
// and whose error shows. Level 0 takes the root of each placement, or in the late phase all that
// the early one put off. Groups that are not occluded become runs of meshlets.

#include "bindings.glsl"
#include "occlusion.glsl"
#include "queues.glsl"
#include "streaming.glsl"

layout(local_size_x = kItemLanes) in;

struct Visit {
  uint placement;
  uint index;  // MB_NONE for no visit.
  bool is_group;
};

uvec4 itemOf(Visit visit) {
  return uvec4(visit.placement, visit.index, visit.is_group, 0);
}

MbNode nodeAt(Visit visit) {
  if (visit.is_group) return nodeOf(frame.world.groups.at[visit.index]);
  return frame.world.nodes.at[visit.index];
}

// Without LOD, a frame that counts gives every meshlet a verdict.
bool visitsAll() {
  return frame.counts != 0 && frame.world.has_lod == 0;
}

void addRuns(Sight sight, Visit visit) {
  MbGroupRecord group = frame.world.groups.at[visit.index];
  demand(sight, group);
  if (!isLoaded(group)) return;
  uint meshlets = group.meshlets >> 16;
  uint place = reserve(runQueue(), (meshlets + kRunMeshlets - 1) / kRunMeshlets, kRunsPerGroup);
  for (uint done = 0; done < meshlets; done += kRunMeshlets) {
    uint lanes = ~0u >> (kRunMeshlets - min(meshlets - done, kRunMeshlets));
    store(runQueue(), place++, uvec4(visit.placement, visit.index, done, lanes));
  }
}

void make(Visit visit, bool is_root) {
  Sight sight = sightOf(frame.world, visit.placement);
  MbNode node = nodeAt(visit);
  if (!visitsAll()) {
    if (is_root && !matters(sight, node)) return;
    if (isOccluded(visit.placement, node.center, node.radius)) {
      if (current.phase == kEarly) append(kLateNodeQueue, itemOf(visit), kItemLanes);
      return;
    }
  }
  if (visit.is_group) addRuns(sight, visit);
  for (uint i = 0; i < node.child_count; ++i) {
    Visit child = Visit(visit.placement, node.first_child + i, node.is_leaf != 0);
    if (visitsAll() || matters(sight, nodeAt(child))) {
      append(kNodeQueue + current.index, itemOf(child), kItemLanes);
    }
  }
}

// MB_NONE if this phase leaves it out or the assembly stands for it.
uint rootOf(uint placement) {
  Instance instance = instanceOf(frame.world, placement);
  if ((instance.flags & kHidden) != 0) return MB_NONE;
  if (current.phase == kVeiling && !hasVeil(frame.world.look.view, materialFlagsOf(instance))) {
    return MB_NONE;
  }
  if (instance.cell != MB_NONE) {
    Sight assembly = cellSightOf(frame.world, placement);
    MbGroupRecord cell = frame.world.groups.at[instance.cell];
    if (!matters(assembly, nodeOf(cell))) return MB_NONE;
    demand(assembly, cell);
    if (!isLoaded(cell)) return MB_NONE;
  }
  return frame.world.meshes.at[instance.mesh].root_node;
}

void main() {
  bool takes_roots = current.index == 0 && current.phase != kLate;
  uint source = current.index == 0 ? kLateNodeQueue : kNodeQueue + current.index - 1;
  uint count = takes_roots ? frame.placement_count : countOf(source);
  for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * kItemLanes) {
    uvec4 item = takes_roots ? uvec4(i, rootOf(i), 0, 0) : itemAt(source, i);
    if (item.y != MB_NONE) make(Visit(item.x, item.y, item.z != 0), takes_roots);
  }
}
