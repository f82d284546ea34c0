// The records that GPUs read, and the cull and LOD tests on them.
// This file compiles as C99, C++, GLSL 4.50 and HLSL; for HLSL define MB_HLSL first.
//
// Every test works in mesh space: move the eye and the frustum planes there, and the cull tests
// hold under any instance matrix. For LOD, divide the threshold by its largest scale over its
// least.

#ifndef MESHBAKE_SHADER_H
#define MESHBAKE_SHADER_H

// NOLINTBEGIN(modernize-*): this is the common subset of four languages.
#if defined(GL_core_profile) && !defined(MB_HLSL)
#define MbUint uint
#define MbFloat3 vec3
#define MB_FUNCTION
#define MB_PRECISE precise
#define MB_STRUCT(name) struct name
#define MB_CAST(type, value) type(value)
#define MB_SQRT sqrt
#define MB_ABS abs
#define mbFloatFromBits uintBitsToFloat
#elif defined(MB_HLSL)
#define MbUint uint
#define MbFloat3 float3
#define MB_FUNCTION
#define MB_PRECISE precise
#define MB_STRUCT(name) struct name
#define MB_CAST(type, value) type(value)
#define MB_SQRT sqrt
#define MB_ABS abs
#define mbFloatFromBits asfloat
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#define MB_FUNCTION static inline
#define MB_PRECISE
#define MB_STRUCT(name)     \
  typedef struct name name; \
  struct name
#define MB_CAST(type, value) ((type)(value))
#define MB_SQRT sqrtf
#define MB_ABS fabsf
typedef uint32_t MbUint;
MB_STRUCT(MbFloat3) {
  float x, y, z;
};
MB_FUNCTION float mbFloatFromBits(MbUint bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}
#endif

/// An index that refers to nothing.
#define MB_NONE 0xFFFFFFFFu

/// A meshlet: a run of vertex indices and a run of triangles that index that run.
MB_STRUCT(MbMeshletDesc) {
  MbUint vertexCount;
  MbUint primCount;
  MbUint vertexBegin;  ///< Counts vertex indices.
  MbUint primBegin;    ///< Counts bytes; a multiple of 4.
};

/// A meshlet's sphere and cone in 128 bits. The low 21 bits of x, y and z are the centre on the
/// mesh's cull grid, and their high 11 bits the cutoff and the two octahedral axis components.
/// w holds the upper halves of two floats: the radius, above the apex's distance behind the centre.
MB_STRUCT(MbCullRecord) {
  MbUint x, y, z, w;
};

/// Where a meshlet stands in the LOD hierarchy; both are indices of MbGroup records.
MB_STRUCT(MbMeshletLod) {
  MbUint group;   ///< The group that it belongs to, which has its parent sphere and error.
  MbUint source;  ///< The group that was simplified to make it; MB_NONE at level 0.
};

/// An MbCullRecord unpacked, in mesh space.
MB_STRUCT(MbBounds) {
  MbFloat3 center;
  float radius;
  MbFloat3 apex;
  MbFloat3 axis;
  float cutoff;  ///< Above 1 if the meshlet has no cone.
};

MB_FUNCTION MbFloat3 mbFloat3(float x, float y, float z) {
  MbFloat3 v;
  v.x = x;
  v.y = y;
  v.z = z;
  return v;
}

MB_FUNCTION float mbDot(MbFloat3 a, MbFloat3 b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

/// a + b * scale
MB_FUNCTION MbFloat3 mbAddScaled(MbFloat3 a, MbFloat3 b, float scale) {
  return mbFloat3(a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale);
}

/// The unit vector at (u, v) of the octahedral square, -1 to 1.
MB_FUNCTION MbFloat3 mbOctahedralToVector(float u, float v) {
  float z = 1.0F - MB_ABS(u) - MB_ABS(v);
  float fold = (MB_ABS(z) - z) * 0.5F;
  MbFloat3 n = mbFloat3(u + (u >= 0.0F ? -fold : fold), v + (v >= 0.0F ? -fold : fold), z);
  float scale = 1.0F / MB_SQRT(mbDot(n, n));
  return mbFloat3(n.x * scale, n.y * scale, n.z * scale);
}

/// `origin` and `scale` are the mesh's cull_origin and cull_scale.
MB_FUNCTION MbBounds mbUnpackBounds(MbCullRecord record, MbFloat3 origin, float scale) {
  MbBounds bounds;
  MbUint cutoff = record.x >> 21;
  MbFloat3 cell =
      mbFloat3(MB_CAST(float, record.x & 0x1FFFFFu), MB_CAST(float, record.y & 0x1FFFFFu),
               MB_CAST(float, record.z & 0x1FFFFFu));
  bounds.center = mbAddScaled(origin, cell, scale);
  bounds.radius = mbFloatFromBits(record.w & 0xFFFF0000u);
  bounds.axis = mbOctahedralToVector((MB_CAST(float, record.y >> 21) - 1024.0F) / 1024.0F,
                                     (MB_CAST(float, record.z >> 21) - 1024.0F) / 1024.0F);
  bounds.apex = mbAddScaled(bounds.center, bounds.axis, -mbFloatFromBits(record.w << 16));
  bounds.cutoff = cutoff == 0u ? 2.0F : MB_CAST(float, cutoff) / 2048.0F;
  return bounds;
}

/// A position in MB_FORMAT_COMPACT. `origin` and `step` are the mesh's grid_origin and
/// position_step; the result equals the MB_FORMAT_FLOAT position exactly, if the step is a power of
/// two or the device rounds to nearest.
MB_FUNCTION MbFloat3 mbUnpackPosition(MbUint low, MbUint high, MbFloat3 origin, float spacing) {
  MB_PRECISE float x = (origin.x + MB_CAST(float, low & 0x1FFFFFu)) * spacing;
  MB_PRECISE float y = (origin.y + MB_CAST(float, (low >> 21) | ((high & 0x3FFu) << 11))) * spacing;
  MB_PRECISE float z = (origin.z + MB_CAST(float, high >> 10)) * spacing;
  return mbFloat3(x, y, z);
}

/// True only if the eye sees the back of every triangle of the meshlet.
MB_FUNCTION bool mbConeCulls(MbBounds bounds, MbFloat3 eye) {
  MbFloat3 view = mbAddScaled(bounds.apex, eye, -1.0F);
  return mbDot(view, bounds.axis) > bounds.cutoff * MB_SQRT(mbDot(view, view));
}

/// True if the sphere lies wholly where dot(normal, p) + offset < 0. The normal may have any
/// length.
MB_FUNCTION bool mbPlaneCulls(MbFloat3 center, float radius, MbFloat3 normal, float offset) {
  return mbDot(normal, center) + offset < -radius * MB_SQRT(mbDot(normal, normal));
}

/// Whether a group's error shows from the eye: error / max(distance to its sphere, near) is above
/// the threshold. Draw a meshlet when its group's error shows and its source's does not.
/// For a limit of p pixels, threshold = p * 2 * tan(fov_y / 2) / height. Give a shader the largest
/// float for a root's error, since it need not handle infinity.
MB_FUNCTION bool mbErrorShows(MbFloat3 center, float radius, float error, MbFloat3 eye,
                              float near_distance, float threshold) {
  MbFloat3 view = mbAddScaled(center, eye, -1.0F);
  // Precise, since a group must get one answer wherever this is inlined.
  MB_PRECISE float gap = MB_SQRT(view.x * view.x + view.y * view.y + view.z * view.z) - radius;
  MB_PRECISE float limit = threshold * (gap > near_distance ? gap : near_distance);
  return error > limit;
}

/// Whether a meshlet is in the coarsest cut that claims no more than `error` anywhere, from the
/// errors of its source (0 if it has none) and of its group. `error` must be finite.
MB_FUNCTION bool mbIsInUniformCut(float source_error, float group_error, float error) {
  return source_error <= error && group_error > error;
}
// NOLINTEND(modernize-*)

#endif
