// What the preview's shaders and its CPU code both need: records, vertex fetch, the verdict on a
// meshlet, and shading. This file compiles as GLSL and as C++.

#ifndef MESHBAKE_PREVIEW_SHARED_H
#define MESHBAKE_PREVIEW_SHARED_H

#include "meshbake/shader.h"

#ifdef __cplusplus
#include <glm/glm.hpp>
#define IN(type) const type&
namespace meshbake::preview::shared {
using glm::abs, glm::clamp, glm::floor, glm::fract, glm::max, glm::min, glm::mix, glm::pow;
using glm::uint, glm::uvec3, glm::vec2, glm::vec3, glm::vec4;
struct Words {
  const uint* at;
};
#else
#define IN(type) type
layout(buffer_reference, std430, buffer_reference_align = 4) readonly buffer Words {
  uint at[];
};
#endif

const uint kRunMeshlets = 32u;  // What one task or compute workgroup tests.

const uint kViewShaded = 0u;
const uint kViewMeshlets = 1u;
const uint kViewNormals = 2u;
const uint kViewUv = 3u;
const uint kViewFill = 4u;
const uint kViewCone = 5u;
const uint kViewLevel = 6u;

// Bits of Uniforms::culling.
const uint kCullFrustum = 1u;
const uint kCullCone = 2u;

// Verdicts on a meshlet. All but the last are counted.
const uint kDrawn = 0u;
const uint kOutsideFrustum = 1u;
const uint kFacingAway = 2u;
const uint kOtherLevel = 3u;

// Bits of Instance::flags.
const uint kFloatPosition = 1u;
const uint kFloatNormal = 2u;
const uint kFloatUv = 4u;
const uint kFloatColor = 8u;
const uint kMirrored = 16u;
const uint kDoubleSided = 32u;
const uint kSingular = 64u;  // The eye has no place in mesh space.

/// What is the same for a whole frame. View space has x right, y up and z toward the viewer.
struct Uniforms {
  vec4 view_to_world;  // A quaternion, with its real part last.
  vec2 half_size;      // Of the image, in pixels.
  float focal_length;  // In pixels.
  float near_distance;
  uint view;
  uint culling;
  uint max_triangles;
  float coarse_depth;  // Clusters beyond this depth are shaded once for 2 by 2 pixels.
};

/// Three rows of a matrix from mesh space to clip space. Clip z is always the near distance, which
/// makes depth run from 1 there to 0 at infinity.
struct ClipRows {
  vec4 x, y, w;
};

/// An instance as one frame sees it.
struct Instance {
  ClipRows draw;
  ClipRows cull;  // The same, unless the culling camera is frozen.
  MbFloat3 eye;   // The culling camera's, in mesh space.
  float lod_threshold;
  MbFloat3 cull_origin;
  float cull_scale;
  MbFloat3 grid_origin;
  float position_step;
  vec3 normal_x;  // With the next two, the columns that take normals to view space.
  float normal_step;
  vec3 normal_y;
  float uv_step;
  vec3 normal_z;
  float color_step;
  vec3 color;
  float lod_near;
  uint flags;
  uint stride;                      // Words per vertex.
  uint normal_at, uv_at, color_at;  // Words into the vertex; 0 if it has none.
  uint unused_0, unused_1, unused_2;
};

/// The reader's records of one meshlet, with offsets that count from the start of the page pool.
struct Meshlet {
  MbCullRecord cull;
  MbMeshletDesc desc;
  uint first_index;    // With the next, from its MbIndexedDraw.
  uint vertex_offset;  // To be added to its vertex indices as well.
  MbMeshletLod lod;
  uint id;  // Its number in the pack.
  uint level;
  uint unused_0, unused_1;
};

/// The sphere and error of an MbGroup.
struct Group {
  MbFloat3 center;
  float radius;
  float error;
  uint unused_0, unused_1, unused_2;
};

/// Up to kRunMeshlets meshlets of the pool, to be drawn for one instance.
struct Run {
  uint instance;
  uint first_meshlet;
  uint meshlet_count;
  uint unused;
};

/// A meshlet that survived; its place among them is the cluster ID of its draw.
struct Cluster {
  uint instance;
  uint meshlet;
  uint shading_rate;  // As gl_PrimitiveShadingRateEXT takes it.
};

/// Meshlets and their triangles by verdict, and the triangles that were then culled singly.
struct Counters {
  uint meshlets[kOtherLevel];
  uint triangles[kOtherLevel];
  uint single_triangles;
};

MB_FUNCTION vec3 toVec3(MbFloat3 v) {
  return vec3(v.x, v.y, v.z);
}

// ---- Vertices. `at` is the first word of one. ---------------------------------------------------

MB_FUNCTION vec2 loadFloat2(Words pool, uint at) {
  return vec2(mbFloatFromBits(pool.at[at]), mbFloatFromBits(pool.at[at + 1u]));
}

MB_FUNCTION vec3 loadFloat3(Words pool, uint at) {
  return vec3(loadFloat2(pool, at), mbFloatFromBits(pool.at[at + 2u]));
}

MB_FUNCTION vec2 loadShort2(Words pool, uint at) {
  uint word = pool.at[at];
  return vec2(float(int(word << 16) >> 16), float(int(word) >> 16));
}

MB_FUNCTION vec3 loadPosition(Words pool, IN(Instance) instance, uint at) {
  if ((instance.flags & kFloatPosition) != 0u) return loadFloat3(pool, at);
  return toVec3(mbUnpackPosition(pool.at[at], pool.at[at + 1u], instance.grid_origin,
                                 instance.position_step));
}

/// In view space, of unit length; zero if the mesh has no normals.
MB_FUNCTION vec3 loadNormal(Words pool, IN(Instance) instance, uint at) {
  if (instance.normal_at == 0u) return vec3(0);
  vec3 n;
  if ((instance.flags & kFloatNormal) != 0u) {
    n = loadFloat3(pool, at + instance.normal_at);
  } else {
    vec2 square = loadShort2(pool, at + instance.normal_at) * instance.normal_step;
    n = toVec3(mbOctahedralToVector(square.x, square.y));
  }
  n = instance.normal_x * n.x + instance.normal_y * n.y + instance.normal_z * n.z;
  return n / MB_SQRT(max(dot(n, n), 1e-30F));
}

/// Where the vertex that a meshlet calls `local` begins.
MB_FUNCTION uint findVertex(Words pool, IN(Instance) instance, IN(Meshlet) meshlet, uint local) {
  uint entry = meshlet.desc.vertexBegin + local;
  uint index = (pool.at[entry / 2u] >> (entry % 2u * 16u)) & 0xFFFFu;
  return (meshlet.vertex_offset + index) * instance.stride;
}

/// Cuts three bytes out of two whole words. Other arrays follow the triangles in the pool, so the
/// second word is always there.
MB_FUNCTION uvec3 loadTriangle(Words pool, IN(Meshlet) meshlet, uint triangle) {
  uint at = meshlet.desc.primBegin / 4u + triangle * 3u / 4u;
  uint shift = triangle * 3u % 4u * 8u;
  uint bytes = (pool.at[at] >> shift) | (pool.at[at + 1u] << (31u - shift) << 1);
  return uvec3(bytes, bytes >> 8, bytes >> 16) & 0xFFu;
}

/// Clip x, y and w.
MB_FUNCTION vec3 project(IN(ClipRows) rows, vec3 position) {
  vec4 point = vec4(position, 1);
  return vec3(dot(rows.x, point), dot(rows.y, point), dot(rows.w, point));
}

// ---- Meshlets -----------------------------------------------------------------------------------

MB_FUNCTION bool errorShows(IN(Instance) instance, IN(Group) group) {
  return mbErrorShows(group.center, group.radius, group.error, instance.eye, instance.lod_near,
                      instance.lod_threshold);
}

MB_FUNCTION MbBounds boundsOf(IN(Instance) instance, IN(Meshlet) meshlet) {
  return mbUnpackBounds(meshlet.cull, instance.cull_origin, instance.cull_scale);
}

MB_FUNCTION bool planeCulls(IN(MbBounds) bounds, vec4 plane) {
  return mbPlaneCulls(bounds.center, bounds.radius, mbFloat3(plane.x, plane.y, plane.z), plane.w);
}

/// For a meshlet of the right level. The frustum's four sides also cull what is behind the eye.
MB_FUNCTION uint cullVerdict(IN(Instance) instance, IN(Meshlet) meshlet, uint culling) {
  MbBounds bounds = boundsOf(instance, meshlet);
  ClipRows rows = instance.cull;
  if ((culling & kCullFrustum) != 0u &&
      (planeCulls(bounds, rows.w + rows.x) || planeCulls(bounds, rows.w - rows.x) ||
       planeCulls(bounds, rows.w + rows.y) || planeCulls(bounds, rows.w - rows.y))) {
    return kOutsideFrustum;
  }
  bool tests_cone = (culling & kCullCone) != 0u && (instance.flags & kSingular) == 0u;
  return tests_cone && mbConeCulls(bounds, instance.eye) ? kFacingAway : kDrawn;
}

// ---- Shading ------------------------------------------------------------------------------------

/// Linear RGB; `hue` counts turns.
MB_FUNCTION vec3 hueColor(float hue, float saturation, float value) {
  vec3 pure = clamp(abs(fract(vec3(hue) + vec3(3, 2, 1) / 3.0F) * 6.0F - 3.0F) - 1.0F, 0.0F, 1.0F);
  vec3 color = mix(vec3(1), pure, saturation) * value;
  return color * color;
}

/// From red at 0 through yellow and green to blue at 1.
MB_FUNCTION vec3 gradeColor(float grade) {
  return hueColor(grade * 0.58F, 0.75F, 0.95F);
}

/// The colour of a whole meshlet, in the views that show meshlets.
MB_FUNCTION vec3 meshletPaint(IN(Uniforms) uniforms, IN(Instance) instance, IN(Meshlet) meshlet) {
  if (uniforms.view == kViewFill) {
    return gradeColor(float(meshlet.desc.primCount) / float(uniforms.max_triangles));
  }
  if (uniforms.view == kViewCone) {
    float cutoff = boundsOf(instance, meshlet).cutoff;
    return cutoff > 1.0F ? vec3(0.25F) : gradeColor(1.0F - cutoff);
  }
  if (uniforms.view == kViewLevel) {
    return hueColor(float(min(meshlet.level, 12u)) * 0.072F, meshlet.level % 2u == 0u ? 0.8F : 0.5F,
                    0.95F);
  }
  uint hash = (meshlet.id + 1u) * 0x9E3779B1u;
  return hueColor(float(hash >> 16) / 65536.0F, 0.45F + float((hash >> 8) & 7u) * 0.05F,
                  0.8F + float((hash >> 11) & 3u) * 0.065F);
}

MB_FUNCTION bool showsMeshlets(uint view) {
  return view == kViewMeshlets || view >= kViewFill;
}

/// The three numbers that shade() wants interpolated: a colour, or (u, v, 1) if UVs are shown.
MB_FUNCTION vec3 loadPaint(Words pool, IN(Uniforms) uniforms, IN(Instance) instance,
                           IN(Meshlet) meshlet, uint at) {
  if (showsMeshlets(uniforms.view)) return meshletPaint(uniforms, instance, meshlet);
  if (uniforms.view == kViewUv) {
    if (instance.uv_at == 0u) return vec3(0);
    if ((instance.flags & kFloatUv) != 0u) return vec3(loadFloat2(pool, at + instance.uv_at), 1);
    return vec3(loadShort2(pool, at + instance.uv_at) * instance.uv_step, 1);
  }
  if (instance.color_at == 0u) return instance.color;
  uint color = at + instance.color_at;
  if ((instance.flags & kFloatColor) != 0u) return instance.color * loadFloat3(pool, color);
  return instance.color * instance.color_step *
         vec3(loadShort2(pool, color), loadShort2(pool, color + 1u).x);
}

/// The view-space normal of a triangle, toward the eye, from 1 / w at a pixel and its slope.
MB_FUNCTION vec3 faceNormal(IN(Uniforms) uniforms, vec2 pixel, float inverse_w, vec2 slope) {
  vec2 relative = slope / inverse_w;
  return vec3(vec2(-relative.x, relative.y) * uniforms.focal_length,
              1.0F - dot(relative, pixel - uniforms.half_size));
}

/// A pixel's colour, for display. `normal` is in view space, of any length but zero.
MB_FUNCTION vec3 shade(IN(Uniforms) uniforms, vec3 normal, vec3 paint) {
  vec3 n = normalize(normal);
  if (uniforms.view == kViewNormals) {
    vec3 axis = vec3(uniforms.view_to_world);
    return (n + 2.0F * cross(axis, cross(axis, n) + uniforms.view_to_world.w * n)) * 0.5F + 0.5F;
  }
  vec3 color = paint;
  if (uniforms.view == kViewUv) {
    vec2 cell = floor(vec2(paint) * 8.0F);
    float tone = 0.3F + 1.4F * fract((cell.x + cell.y) * 0.5F);
    color = paint.z < 0.5F ? vec3(0.25F) : tone * vec3(0.25F + 0.7F * fract(cell / 8.0F), 0.5F);
  }
  // A warm key light, a cool fill and a sky, all of which follow the camera.
  float key = max(dot(n, vec3(-0.48F, 0.6F, 0.64F)), 0.0F);
  float fill = max(dot(n, vec3(0.86F, -0.1F, 0.5F)), 0.0F);
  float glint = pow(max(dot(n, vec3(-0.265F, 0.331F, 0.905F)), 1e-3F), 60.0F);
  vec3 light = key * key * vec3(0.85F, 0.8F, 0.72F) + fill * vec3(0.1F, 0.13F, 0.19F) +
               vec3(0.11F + 0.07F * n.y);
  vec3 lit = color * light + glint * (0.04F + 0.3F * color);
  return pow(clamp(lit, 1e-6F, 1.0F), vec3(1.0F / 2.2F));
}

#ifdef __cplusplus
static_assert(sizeof(Uniforms) == 48 && sizeof(Instance) == 240 && sizeof(Meshlet) == 64);
static_assert(sizeof(Group) == 32 && sizeof(Run) == 16 && sizeof(Cluster) == 12);
}  // namespace meshbake::preview::shared
#endif
#undef IN

#endif
