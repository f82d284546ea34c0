// From a page in the packed layout to what shading.h takes. This file compiles as GLSL and as C++.
// GLSL must first define kDeforms, which may be false if no mesh is morphed or bent.

#ifndef MESHBAKE_PREVIEW_FETCH_H
#define MESHBAKE_PREVIEW_FETCH_H

#include "shared.h"

#ifdef __cplusplus
#define IN(type) const type&
#define ROLLED
namespace meshbake::preview::shared {
const bool kDeforms = true;
#else
#define IN(type) type
#define ROLLED [[dont_unroll]]  // Each copy of a fetch adds much to a driver's compile time.
#endif

/// A meshlet of a placement.
struct Cluster {
  uint placement;
  uint page;     // The word of the pool at which its page begins.
  uint meshlet;  // Within the page.
  uint number;   // Within the copy of the scene.
};

/// A cluster, made ready for many fetches.
struct Fetcher {
  MB_WORDS pool;
  MbPackedMeshlet meshlet;
  MbPackedAttribute positions;
  Instance instance;
  Mesh mesh;
  Affine to_view;
};

MB_FUNCTION Fetcher fetcherOf(IN(World) world, MB_WORDS pool, IN(Cluster) cluster) {
  Fetcher from;
  from.pool = pool;
  from.meshlet = mbPackedMeshlet(pool, cluster.page, cluster.meshlet);
  from.positions = mbPackedAttribute(pool, from.meshlet, 0u);
  from.instance = instanceOf(world, cluster.placement);
  from.mesh = world.meshes.at[from.instance.mesh];
  from.to_view = toViewOf(world, world.draw, cluster.placement);
  return from;
}

MB_FUNCTION MbBounds boundsOf(IN(World) world, MB_WORDS pool, IN(Cluster) cluster) {
  Mesh mesh = world.meshes.at[instanceOf(world, cluster.placement).mesh];
  return mbUnpackBounds(mbPackedCull(pool, cluster.page, cluster.meshlet), mesh.cull_origin,
                        mesh.cull_scale);
}

/// The group that was simplified to make it, or MB_NONE.
MB_FUNCTION uint sourceOf(IN(World) world, MB_WORDS pool, IN(Cluster) cluster) {
  return world.has_lod != 0u ? mbPackedLod(pool, cluster.page, cluster.meshlet).source : MB_NONE;
}

/// `id` is the meshlet's number in the pack.
MB_FUNCTION MeshletFacts factsOf(IN(World) world, IN(Fetcher) from, IN(Cluster) cluster, uint id) {
  uint source = sourceOf(world, from.pool, cluster);
  MeshletFacts facts;
  facts.id = id;
  facts.level = source == MB_NONE ? 0u : world.group_facts.at[source].level + 1u;
  facts.flags = ((from.instance.flags & kMirrored) != 0u ? kFactMirrored : 0u) |
                ((from.instance.uv_slots & 0xFFFFu) != 0u ? kFactHasUv : 0u);
  facts.fill = float(from.meshlet.primCount) / float(world.max_triangles);
  facts.cone_cutoff = boundsOf(world, from.pool, cluster).cutoff;
  facts.error =
      source == MB_NONE ? 0.0F : world.groups.at[source].error * from.instance.largest_scale;
  return facts;
}

MB_FUNCTION vec4 toVec4(MbFloat4 v) {
  return vec4(v.x, v.y, v.z, v.w);
}

/// These two give zeros for slot 0.
MB_FUNCTION vec4 fetchValue(IN(World) world, IN(Fetcher) from, uint slot, uint vertex) {
  if (slot == 0u) return vec4(0);
  return toVec4(mbPackedValue(from.pool, mbPackedAttribute(from.pool, from.meshlet, slot), vertex,
                              world.steps.at[from.mesh.first_step + slot]));
}

MB_FUNCTION vec4 fetchDirection(IN(World) world, IN(Fetcher) from, uint slot, uint vertex) {
  if (slot == 0u) return vec4(0);
  return toVec4(mbPackedDirection(from.pool, mbPackedAttribute(from.pool, from.meshlet, slot),
                                  vertex, world.steps.at[from.mesh.first_step + slot]));
}

MB_FUNCTION bool isDeformed(IN(Fetcher) from) {
  return from.mesh.morph_count != 0u || (from.instance.flags & kBent) != 0u;
}

MB_FUNCTION Vertex deformed(IN(World) world, IN(Fetcher) from, uint index, Vertex vertex) {
  uint next = from.mesh.first_morph;
  uint end = next + from.mesh.morph_count;
  if (next < end) {
    do {  // For lavapipe: see raster.comp.
      Morph morph = world.morphs.at[next];
      vertex =
          morphed(vertex, morph.weight, vec3(fetchValue(world, from, morph.position_slot, index)),
                  vec3(fetchValue(world, from, morph.normal_slot, index)),
                  vec3(fetchValue(world, from, morph.tangent_slot, index)));
    } while (++next < end);
  }
  if ((from.instance.flags & kBent) == 0u) return vertex;
  Affine skin = noJoints();
  ROLLED for (int set = 0; set < 2; ++set) {
    uint slots = set == 0 ? from.mesh.skin_slots_0 : from.mesh.skin_slots_1;
    if ((slots & 0xFFFFu) == 0u) continue;
    MbUint4 joints = mbPackedWords(
        from.pool, mbPackedAttribute(from.pool, from.meshlet, slots & 0xFFFFu), index);
    vec4 weights = fetchValue(world, from, slots >> 16, index);
    uint first = from.instance.first_joint;
    skin = withJoint(skin, world.joints.at[first + joints.x], weights.x);
    skin = withJoint(skin, world.joints.at[first + joints.y], weights.y);
    skin = withJoint(skin, world.joints.at[first + joints.z], weights.z);
    skin = withJoint(skin, world.joints.at[first + joints.w], weights.w);
  }
  return transformed(vertex, skin);
}

MB_FUNCTION Vertex fetchBare(IN(Fetcher) from, uint index) {
  return bareVertex(
      toVec3(mbPackedPosition(from.pool, from.positions, index, from.mesh.position_step)));
}

/// In view space.
MB_FUNCTION vec3 fetchPosition(IN(World) world, IN(Fetcher) from, uint index) {
  Vertex vertex = fetchBare(from, index);
  if (kDeforms && isDeformed(from)) vertex = deformed(world, from, index, vertex);
  return placed(from.to_view, vertex.position);
}

/// In view space.
MB_FUNCTION Vertex fetchVertex(IN(World) world, IN(Fetcher) from, uint index) {
  Vertex vertex = fetchBare(from, index);
  vertex.normal = vec3(fetchDirection(world, from, from.mesh.normal_slot, index));
  vertex.tangent = fetchDirection(world, from, from.mesh.tangent_slot, index);
  vertex.uv = vec4(vec2(fetchValue(world, from, from.instance.uv_slots & 0xFFFFu, index)),
                   vec2(fetchValue(world, from, from.instance.uv_slots >> 16, index)));
  if (from.mesh.color_slot != 0u)
    vertex.color = fetchValue(world, from, from.mesh.color_slot, index);
  if (kDeforms && isDeformed(from)) vertex = deformed(world, from, index, vertex);
  return transformed(vertex, from.to_view);
}

MB_FUNCTION MbUint3 fetchCorners(IN(Fetcher) from, uint triangle) {
  return mbPackedTriangle(from.pool, from.meshlet, triangle);
}

MB_FUNCTION Triangle fetchTriangle(IN(World) world, IN(Fetcher) from, uint index) {
  MbUint3 corners = fetchCorners(from, index);
  Triangle triangle = {bareVertex(vec3(0)), bareVertex(vec3(0)), bareVertex(vec3(0))};
  ROLLED for (int i = 0; i < 3; ++i) {
    triangle.a = triangle.b;
    triangle.b = triangle.c;
    triangle.c = fetchVertex(world, from, i == 0 ? corners.x : i == 1 ? corners.y : corners.z);
  }
  return triangle;
}

#ifdef __cplusplus
}  // namespace meshbake::preview::shared
#endif
#undef ROLLED
#undef IN

#endif
