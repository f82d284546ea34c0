// What the preview's shaders and its CPU code both need: the scene's records, and the tests that
// choose what to draw of it. This file compiles as GLSL and as C++.

#ifndef MESHBAKE_PREVIEW_SHARED_H
#define MESHBAKE_PREVIEW_SHARED_H

#include "shading.h"

#ifdef __cplusplus
#include <cstdint>
#define IN(type) const type&
#define TABLE(name, type, alignment) \
  struct name {                      \
    const type* at;                  \
  }
namespace meshbake::preview::shared {
using namespace shading;
#else
#define IN(type) type
#define TABLE(name, type, alignment)           \
  BY_ADDRESS(alignment) readonly buffer name { \
    type at[];                                 \
  }
#endif

/// More meshlets than this in one frame are refused: some 6 billion triangles.
const uint kMaxFrameMeshlets = 64000000u;

// Bits of World::culling.
const uint kCullFrustum = 1u;
const uint kCullCone = 2u;
const uint kCullTriangles = 4u;

// Verdicts on a meshlet.
const uint kDrawn = 0u;
const uint kOutsideFrustum = 1u;
const uint kFacingAway = 2u;
const uint kOccluded = 3u;

// Bits of Instance::flags. At most one of the first two is set.
const uint kClockwise = 1u;  // Only its front faces show, and those are mirrored.
const uint kDoubleSided = 2u;
const uint kMirrored = 4u;
const uint kHidden = 8u;
const uint kBent = 16u;  // Joints move it out of its spheres.

/// A camera. Its eye is the sum of two floats and counts from the nearest copy of the scene, so
/// that far-off models hold still.
struct Lens {
  Affine axes;  // From world space to view space, with the eye's larger part in place of w.
  vec3 eye_rest;
  float near_distance;
  vec2 copy;   // That copy's column and row.
  vec2 scale;  // From view space to clip space, whose y points down.
};

/// A slot is an attribute's place among its mesh's. The position has 0, so 0 also means none.
struct Mesh {
  MbFloat3 cull_origin;
  float cull_scale;
  float position_step;
  uint first_step;  // In World::steps.
  uint normal_slot, tangent_slot, color_slot;
  uint skin_slots_0, skin_slots_1;  // Half each, for the joints and the weights of a set.
  uint first_morph, morph_count;
  uint root_node;
  uint first_group, group_count;  // In World::mesh_groups.
};

/// A morph target whose weight is not 0.
struct Morph {
  uint position_slot, normal_slot, tangent_slot;
  float weight;
};

/// A `placement` is one of these in one copy of the scene, and counts copy by copy.
struct Instance {
  Affine to_world;
  vec3 translation_rest;  // What the floats above leave out.
  uint flags;
  Affine to_mesh;  // Undoes all of to_world but its translation; zeros if nothing can.
  float largest_scale;
  float evenness;  // Its least scale over its largest.
  uint mesh, material;
  uint cell;          // The group whose error must show for it to be drawn, or MB_NONE.
  uint first_number;  // The meshlets of a copy are numbered instance by instance.
  uint first_joint;   // With kBent.
  uint uv_slots;      // Half each, for Material::uv_sets.
  MbSphere bent;      // With kBent, around all of it as it is posed.
};

/// What an MbGroupRecord leaves out.
struct GroupFacts {
  uint first_number;  // Its first meshlet's, among those of its mesh,
  uint first_id;      // and among those of the pack.
  uint level;
};

TABLE(Integers, uint, 4);
TABLE(Floats, float, 4);
TABLE(Instances, Instance, 16);
TABLE(Meshes, Mesh, 16);
TABLE(Morphs, Morph, 16);
TABLE(Joints, Affine, 16);
TABLE(MaterialTable, Material, 16);
TABLE(Nodes, MbNode, 16);
TABLE(Groups, MbGroupRecord, 16);
TABLE(GroupFactTable, GroupFacts, 4);

/// A scene and how it is seen. It has the same layout in a uniform buffer.
struct World {
  Look look;
  Lens draw;
  Lens cull;  // The same, unless the culling camera is frozen.
  uint culling;
  uint max_triangles;
  float threshold;     // That of mbErrorShows(); 0 for full detail.
  float forced_error;  // In world space, what does not show at any distance; negative for nothing.
  uint instance_count;
  uint columns;  // Of the field of copies.
  float spacing;
  uint has_lod;

  Instances instances;  // The assembly's come first.
  Meshes meshes;
  Floats steps;  // For each of MbInfo::attributes.
  Morphs morphs;
  Joints joints;
  MaterialTable materials;
  Nodes nodes;
  Groups groups;
  GroupFactTable group_facts;
  Integers mesh_groups;  // The groups that have meshlets, mesh by mesh, in order.
};

MB_FUNCTION vec3 toVec3(MbFloat3 v) {
  return vec3(v.x, v.y, v.z);
}

// ---- Placing. All is precise, since neighbours that other shaders draw must get the same bits.
// ---

MB_FUNCTION float preciseDot(vec3 a, vec3 b) {
  MB_PRECISE float sum = a.x * b.x + a.y * b.y + a.z * b.z;
  return sum;
}

MB_FUNCTION vec3 turned(IN(Affine) matrix, vec3 v) {
  return vec3(preciseDot(vec3(matrix.x), v), preciseDot(vec3(matrix.y), v),
              preciseDot(vec3(matrix.z), v));
}

MB_FUNCTION vec3 translationOf(IN(Affine) matrix) {
  return vec3(matrix.x.w, matrix.y.w, matrix.z.w);
}

MB_FUNCTION vec3 placed(IN(Affine) matrix, vec3 position) {
  MB_PRECISE vec3 point = turned(matrix, position) + translationOf(matrix);
  return point;
}

MB_FUNCTION Instance instanceOf(IN(World) world, uint placement) {
  return world.instances.at[placement % world.instance_count];
}

/// From the eye to the origin of a placement's mesh, in world space.
MB_FUNCTION vec3 originOf(IN(World) world, IN(Lens) lens, uint placement) {
  Instance instance = instanceOf(world, placement);
  uint copy = placement / world.instance_count;
  uint row = copy / world.columns;
  MB_PRECISE vec2 offset = (vec2(copy % world.columns, row) - lens.copy) * world.spacing;
  MB_PRECISE vec3 origin = (translationOf(instance.to_world) - translationOf(lens.axes)) +
                           (instance.translation_rest - lens.eye_rest) +
                           vec3(offset.x, 0, offset.y);
  return origin;
}

MB_FUNCTION vec4 viewRow(vec3 axis, IN(Affine) to_world, vec3 origin) {
  MB_PRECISE vec3 row =
      axis.x * vec3(to_world.x) + axis.y * vec3(to_world.y) + axis.z * vec3(to_world.z);
  return vec4(row, preciseDot(axis, origin));
}

/// From a placement's mesh space to view space.
MB_FUNCTION Affine toViewOf(IN(World) world, IN(Lens) lens, uint placement) {
  Affine to_world = instanceOf(world, placement).to_world;
  vec3 origin = originOf(world, lens, placement);
  Affine to_view = {viewRow(vec3(lens.axes.x), to_world, origin),
                    viewRow(vec3(lens.axes.y), to_world, origin),
                    viewRow(vec3(lens.axes.z), to_world, origin)};
  return to_view;
}

/// Three rows of a matrix from mesh space to clip space. Clip z is always the near distance, which
/// makes depth run from 1 there to 0 at infinity.
struct ClipRows {
  vec4 x, y, w;
};

MB_FUNCTION ClipRows clipRowsOf(IN(World) world, IN(Lens) lens, uint placement) {
  Affine to_view = toViewOf(world, lens, placement);
  ClipRows rows = {to_view.x * lens.scale.x, to_view.y * lens.scale.y, -to_view.z};
  return rows;
}

// ---- Choosing -----------------------------------------------------------------------------------

/// Around what a sphere of an instance's mesh holds, in its pose.
MB_FUNCTION MbSphere posedSphere(IN(Instance) instance, MbFloat3 center, float radius) {
  MbSphere at_rest = {center, radius};
  return (instance.flags & kBent) != 0u ? instance.bent : at_rest;
}

/// The culling camera, in the mesh space of a placement.
struct Sight {
  Instance instance;
  ClipRows rows;
  MbFloat3 eye;
  float near_distance;
  float evenness;  // As in Instance, but 0 if the eye has no place in mesh space.
  float threshold, forced_error;
  uint culling;
};

MB_FUNCTION Sight sightOf(IN(World) world, uint placement) {
  Instance instance = instanceOf(world, placement);
  vec3 eye = -turned(instance.to_mesh, originOf(world, world.cull, placement));
  // Its square must fit a float.
  bool has_eye = instance.evenness > 0.0F && abs(eye.x) + abs(eye.y) + abs(eye.z) < 1e18F;
  Sight sight;
  sight.instance = instance;
  sight.rows = clipRowsOf(world, world.cull, placement);
  sight.eye = has_eye ? mbFloat3(eye.x, eye.y, eye.z) : mbFloat3(0.0F, 0.0F, 0.0F);
  sight.near_distance = clamp(world.cull.near_distance / instance.largest_scale, 1e-30F, 1e30F);
  sight.evenness = has_eye ? instance.evenness : 0.0F;
  // At worst, the error lies along the most stretched axis and the distance along the least.
  sight.threshold = has_eye && world.threshold > 0.0F ? world.threshold * sight.evenness : -1.0F;
  sight.forced_error = min(world.forced_error / instance.largest_scale, 1e30F);
  sight.culling = world.culling & (has_eye ? ~0u : ~kCullCone);
  return sight;
}

MB_FUNCTION bool errorShows(IN(Sight) sight, MbFloat3 center, float radius, float error) {
  return mbErrorShowsOrthographic(error, sight.forced_error) &&
         mbErrorShows(center, radius, error, sight.eye, sight.near_distance, sight.threshold);
}

MB_FUNCTION bool groupShows(IN(Sight) sight, IN(MbGroupRecord) group) {
  return errorShows(sight, group.center, group.radius, group.error);
}

/// A group, for the tests that a walk makes on nodes too.
MB_FUNCTION MbNode nodeOf(IN(MbGroupRecord) group) {
  MbNode node = {group.center, group.radius, group.error, 0u, 0u, 0u};
  return node;
}

MB_FUNCTION bool planeCulls(IN(MbSphere) sphere, vec4 plane) {
  return mbPlaneCulls(sphere.center, sphere.radius, mbFloat3(plane.x, plane.y, plane.z), plane.w);
}

/// The frustum's four sides also cull what is behind the eye.
MB_FUNCTION bool frustumCulls(IN(Sight) sight, MbFloat3 center, float radius) {
  MbSphere sphere = posedSphere(sight.instance, center, radius);
  ClipRows rows = sight.rows;
  return (sight.culling & kCullFrustum) != 0u &&
         (planeCulls(sphere, rows.w + rows.x) || planeCulls(sphere, rows.w - rows.x) ||
          planeCulls(sphere, rows.w + rows.y) || planeCulls(sphere, rows.w - rows.y));
}

/// Whether a walk goes on with a node.
MB_FUNCTION bool matters(IN(Sight) sight, IN(MbNode) node) {
  return errorShows(sight, node.center, node.radius, node.error) &&
         !frustumCulls(sight, node.center, node.radius);
}

/// The sight that the cells of a placement's copy are in: that of its assembly.
MB_FUNCTION Sight cellSightOf(IN(World) world, uint placement) {
  return sightOf(world, placement - placement % world.instance_count);
}

/// For a meshlet of the right level, before any test of occlusion.
MB_FUNCTION uint cullVerdict(IN(Sight) sight, IN(MbBounds) bounds) {
  if (frustumCulls(sight, bounds.center, bounds.radius)) return kOutsideFrustum;
  return (sight.culling & kCullCone) != 0u && mbConeCulls(bounds, sight.eye) ? kFacingAway : kDrawn;
}

#ifdef __cplusplus
static_assert(sizeof(Lens) == 80 && sizeof(Mesh) == 64 && sizeof(Instance) == 160);
static_assert(sizeof(World) == 352);
}  // namespace meshbake::preview::shared
#endif
#undef TABLE
#undef IN

#endif
