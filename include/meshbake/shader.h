// What a renderer needs on the GPU: records, cull and LOD tests, and the fetch of triangles and
// vertices. This file compiles as C99, C++, GLSL 4.50 and HLSL; for HLSL define MB_HLSL first.
//
// Every test works in mesh space: move the eye and the frustum planes there, and the cull tests
// hold under any instance matrix. For LOD, divide the threshold by its largest scale over its
// least.
//
// The functions that fetch take `words`, a buffer of 32-bit words. In C it is a pointer. A shader
// has them once it defines MB_LOAD(words, index), and MB_WORDS as the type of `words` if that is
// not uint.

#ifndef MESHBAKE_SHADER_H
#define MESHBAKE_SHADER_H

// NOLINTBEGIN(modernize-*): this is the common subset of four languages.
#if defined(GL_core_profile) && !defined(MB_HLSL)
#define MbUint uint
#define MbUint3 uvec3
#define MbUint4 uvec4
#define MbFloat3 vec3
#define MbFloat4 vec4
#define MB_FUNCTION
#define MB_PRECISE precise
#define MB_STRUCT(name) struct name
#define MB_CAST(type, value) type(value)
#define MB_SQRT sqrt
#define MB_ABS abs
#define mbFloatFromBits uintBitsToFloat
#define mbBitsOfFloat floatBitsToUint
#define mbCountBits(bits) uint(bitCount(bits))
#elif defined(MB_HLSL)
#define MbUint uint
#define MbUint3 uint3
#define MbUint4 uint4
#define MbFloat3 float3
#define MbFloat4 float4
#define MB_FUNCTION
#define MB_PRECISE precise
#define MB_STRUCT(name) struct name
#define MB_CAST(type, value) type(value)
#define MB_SQRT sqrt
#define MB_ABS abs
#define mbFloatFromBits asfloat
#define mbBitsOfFloat asuint
#define mbCountBits countbits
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
#define MB_WORDS const uint32_t*
#define MB_LOAD(words, index) (words)[index]
typedef uint32_t MbUint;
MB_STRUCT(MbUint3) {
  MbUint x, y, z;
};
MB_STRUCT(MbUint4) {
  MbUint x, y, z, w;
};
MB_STRUCT(MbFloat3) {
  float x, y, z;
};
MB_STRUCT(MbFloat4) {
  float x, y, z, w;
};
MB_FUNCTION float mbFloatFromBits(MbUint bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}
MB_FUNCTION MbUint mbBitsOfFloat(float value) {
  MbUint bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}
MB_FUNCTION MbUint mbCountBits(MbUint bits) {
  bits -= (bits >> 1) & 0x55555555u;
  bits = (bits & 0x33333333u) + ((bits >> 2) & 0x33333333u);
  return (((bits + (bits >> 4)) & 0x0F0F0F0Fu) * 0x01010101u) >> 24;
}
#endif

/// An index that refers to nothing.
#define MB_NONE 0xFFFFFFFFu

// ---- Records -----------------------------------------------------------------------------------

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

/// A node of a mesh's bounding hierarchy over its groups: a sphere around their spheres, and their
/// largest error. Its children are nodes, or groups if it is a leaf.
MB_STRUCT(MbNode) {
  MbFloat3 center;
  float radius, error;
  MbUint first_child, child_count, is_leaf;
};

/// An MbGroup in 32 bytes, from mbGpuHierarchy().
MB_STRUCT(MbGroupRecord) {
  MbFloat3 center;
  float radius, error;
  MbUint page;       ///< That of its meshlets.
  MbUint lead_page;  ///< Until this page is loaded, the error counts as not showing.
  MbUint meshlets;   ///< In the low half its first meshlet within the page, in the high how many.
};

MB_STRUCT(MbSphere) {
  MbFloat3 center;
  float radius;
};

/// An MbCullRecord unpacked, in mesh space.
MB_STRUCT(MbBounds) {
  MbFloat3 center;
  float radius;
  MbFloat3 apex;
  MbFloat3 axis;
  float cutoff;  ///< Above 1 if the meshlet has no cone.
};

/// Where a sphere lies on the screen: the box of x / w, y / w and z / w over its points.
MB_STRUCT(MbScreenBox) {
  MbFloat3 low, high;
  bool bounded;  ///< False if it reaches the plane of the eye; then nothing occludes it.
};

// ---- Arithmetic --------------------------------------------------------------------------------

MB_FUNCTION MbFloat3 mbFloat3(float x, float y, float z) {
  MbFloat3 v;
  v.x = x;
  v.y = y;
  v.z = z;
  return v;
}

MB_FUNCTION MbFloat4 mbFloat4(float x, float y, float z, float w) {
  MbFloat4 v;
  v.x = x;
  v.y = y;
  v.z = z;
  v.w = w;
  return v;
}

MB_FUNCTION MbFloat3 mbXyz(MbFloat4 v) {
  return mbFloat3(v.x, v.y, v.z);
}

MB_FUNCTION float mbDot(MbFloat3 a, MbFloat3 b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

/// a + b * scale
MB_FUNCTION MbFloat3 mbAddScaled(MbFloat3 a, MbFloat3 b, float scale) {
  return mbFloat3(a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale);
}

/// One row of a matrix times a point.
MB_FUNCTION float mbApplyRow(MbFloat4 row, MbFloat3 place) {
  return mbDot(mbXyz(row), place) + row.w;
}

/// The unit vector at (u, v) of the octahedral square, -1 to 1.
MB_FUNCTION MbFloat3 mbOctahedralToVector(float u, float v) {
  float z = 1.0F - MB_ABS(u) - MB_ABS(v);
  float fold = (MB_ABS(z) - z) * 0.5F;
  MbFloat3 n = mbFloat3(u + (u >= 0.0F ? -fold : fold), v + (v >= 0.0F ? -fold : fold), z);
  float scale = 1.0F / MB_SQRT(mbDot(n, n));
  return mbFloat3(n.x * scale, n.y * scale, n.z * scale);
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

// ---- Culling -----------------------------------------------------------------------------------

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

/// True only if an orthographic view along the direction, such as the sun's, sees the back of every
/// triangle of the meshlet. The direction may have any length.
MB_FUNCTION bool mbConeCullsAlong(MbBounds bounds, MbFloat3 direction) {
  return mbDot(direction, bounds.axis) > bounds.cutoff * MB_SQRT(mbDot(direction, direction));
}

/// The same for a perspective view from the eye.
MB_FUNCTION bool mbConeCulls(MbBounds bounds, MbFloat3 eye) {
  return mbConeCullsAlong(bounds, mbAddScaled(bounds.apex, eye, -1.0F));
}

/// True if the sphere lies wholly where dot(normal, p) + offset < 0. The normal may have any
/// length.
MB_FUNCTION bool mbPlaneCulls(MbFloat3 center, float radius, MbFloat3 normal, float offset) {
  return mbDot(normal, center) + offset < -radius * MB_SQRT(mbDot(normal, normal));
}

/// The least (`side` is -1) or the most (1) of row / w over a sphere that is in front of the eye.
MB_FUNCTION float mbProjectedLimit(MbFloat3 center, float radius, MbFloat4 row, MbFloat4 w,
                                   float side) {
  // The plane row = (middle + d) * w touches the sphere where |d| = k * |slope - d * w.xyz|. This
  // solves that for d, in a form that loses nothing for a small, far sphere.
  float depth = mbApplyRow(w, center);
  float middle = mbApplyRow(row, center) / depth;
  float k = radius / depth;
  MbFloat3 slope = mbAddScaled(mbXyz(row), mbXyz(w), -middle);
  float lean = k * mbDot(slope, mbXyz(w));
  float room = 1.0F - k * k * mbDot(mbXyz(w), mbXyz(w));
  return middle + k * (side * MB_SQRT(lean * lean + room * mbDot(slope, slope)) - lean) / room;
}

/// For occlusion tests. x, y, z and w are the rows of any matrix from mesh space to clip space,
/// perspective or orthographic. The box is tight, so allow for rounding.
MB_FUNCTION MbScreenBox mbProjectSphere(MbFloat3 center, float radius, MbFloat4 x, MbFloat4 y,
                                        MbFloat4 z, MbFloat4 w) {
  MbScreenBox box;
  // Any nearer than this, and the limits are mostly rounding.
  box.bounded = mbPlaneCulls(center, radius * 1.001F, mbFloat3(-w.x, -w.y, -w.z), -w.w);
  box.low = mbFloat3(mbProjectedLimit(center, radius, x, w, -1.0F),
                     mbProjectedLimit(center, radius, y, w, -1.0F),
                     mbProjectedLimit(center, radius, z, w, -1.0F));
  box.high = mbFloat3(mbProjectedLimit(center, radius, x, w, 1.0F),
                      mbProjectedLimit(center, radius, y, w, 1.0F),
                      mbProjectedLimit(center, radius, z, w, 1.0F));
  return box;
}

/// A sphere around what the matrix with the rows x, y and z makes of one. With linear skinning, a
/// posed meshlet lies within mbMergeSpheres() of this for each of its joints.
MB_FUNCTION MbSphere mbPoseSphere(MbFloat3 center, float radius, MbFloat4 x, MbFloat4 y,
                                  MbFloat4 z) {
  // No stretch squared exceeds the largest absolute row sum of the matrix times its transpose.
  float xy = MB_ABS(mbDot(mbXyz(x), mbXyz(y)));
  float yz = MB_ABS(mbDot(mbXyz(y), mbXyz(z)));
  float zx = MB_ABS(mbDot(mbXyz(z), mbXyz(x)));
  float of_x = mbDot(mbXyz(x), mbXyz(x)) + xy + zx;
  float of_y = mbDot(mbXyz(y), mbXyz(y)) + xy + yz;
  float of_z = mbDot(mbXyz(z), mbXyz(z)) + yz + zx;
  float most = of_x > of_y ? of_x : of_y;
  MbSphere posed;
  posed.center = mbFloat3(mbApplyRow(x, center), mbApplyRow(y, center), mbApplyRow(z, center));
  posed.radius = radius * MB_SQRT(most > of_z ? most : of_z);
  return posed;
}

/// The smallest sphere around both.
MB_FUNCTION MbSphere mbMergeSpheres(MbSphere a, MbSphere b) {
  MbFloat3 between = mbAddScaled(b.center, a.center, -1.0F);
  float apart = MB_SQRT(mbDot(between, between));
  if (apart + b.radius <= a.radius) return a;
  if (apart + a.radius <= b.radius) return b;
  MbSphere both;
  both.radius = (apart + a.radius + b.radius) * 0.5F;
  both.center = mbAddScaled(a.center, between, (both.radius - a.radius) / apart);
  return both;
}

// ---- Level of detail ---------------------------------------------------------------------------

/// Whether a group's error shows from the eye: error / max(distance to its sphere, near) is above
/// the threshold. Draw a meshlet when its group's error shows and its source's does not.
/// For a limit of p pixels, threshold = p * 2 * tan(fov_y / 2) / height. Give a shader the largest
/// float for a root's error, as mbGpuHierarchy() does, since it need not handle infinity.
MB_FUNCTION bool mbErrorShows(MbFloat3 center, float radius, float error, MbFloat3 eye,
                              float near_distance, float threshold) {
  MbFloat3 view = mbAddScaled(center, eye, -1.0F);
  // Precise, since a group must get one answer wherever this is inlined.
  MB_PRECISE float gap = MB_SQRT(view.x * view.x + view.y * view.y + view.z * view.z) - radius;
  MB_PRECISE float limit = threshold * (gap > near_distance ? gap : near_distance);
  return error > limit;
}

/// The same for an orthographic view. For a limit of p pixels, `limit` is p times the length in
/// mesh space that a pixel spans.
MB_FUNCTION bool mbErrorShowsOrthographic(float error, float limit) {
  return error > limit;
}

/// Whether a meshlet is in the coarsest cut that claims no more than `error` anywhere, from the
/// errors of its source (0 if it has none) and of its group. `error` must be finite.
MB_FUNCTION bool mbIsInUniformCut(float source_error, float group_error, float error) {
  return !mbErrorShowsOrthographic(source_error, error) &&
         mbErrorShowsOrthographic(group_error, error);
}

#ifdef MB_LOAD
#ifndef MB_WORDS
#define MB_WORDS uint
#endif

// ---- Fetch in the classic layout. `first` is the word at which an array begins. -----------------

/// The index of a meshlet's vertex, from vertex indices of 2 or 4 bytes.
MB_FUNCTION MbUint mbLoadVertexIndex(MB_WORDS words, MbUint first, MbMeshletDesc desc,
                                     MbUint vertex, MbUint index_bytes) {
  MbUint entry = desc.vertexBegin + vertex;
  if (index_bytes == 4u) return MB_LOAD(words, first + entry);
  return (MB_LOAD(words, first + entry / 2u) >> (entry % 2u * 16u)) & 0xFFFFu;
}

/// Three fields of one width, each at most `most`.
MB_FUNCTION MbUint3 mbSplitCorners(MbUint bits, MbUint width, MbUint most) {
  MbUint mask = (1u << width) - 1u;
  MbUint x = bits & mask;
  MbUint y = (bits >> width) & mask;
  MbUint z = (bits >> (2u * width)) & mask;
  MbUint3 corners;
  corners.x = x < most ? x : most;
  corners.y = y < most ? y : most;
  corners.z = z < most ? z : most;
  return corners;
}

/// The 32 bits from bit `shift`, below 32, of two words.
MB_FUNCTION MbUint mbJoinWords(MbUint low, MbUint high, MbUint shift) {
  return (low >> shift) | (high << 1 << (31u - shift));
}

/// A meshlet's triangle, from MB_TRIANGLES_BYTES.
MB_FUNCTION MbUint3 mbLoadTriangle(MB_WORDS words, MbUint first, MbMeshletDesc desc, MbUint prim) {
  MbUint at = desc.primBegin + 3u * prim;
  return mbSplitCorners(mbJoinWords(MB_LOAD(words, first + at / 4u),
                                    MB_LOAD(words, first + (at + 2u) / 4u), at % 4u * 8u),
                        8u, 255u);
}

/// The same from MB_TRIANGLES_WORDS.
MB_FUNCTION MbUint3 mbLoadTriangleWord(MB_WORDS words, MbUint first, MbMeshletDesc desc,
                                       MbUint prim) {
  return mbSplitCorners(MB_LOAD(words, first + desc.primBegin / 4u + prim), 10u, 1023u);
}

/// 2 to 4 components in MB_FORMAT_FLOAT, from the word `at`; the others are 0.
MB_FUNCTION MbFloat4 mbLoadFloats(MB_WORDS words, MbUint at, MbUint count) {
  MbFloat4 value = mbFloat4(mbFloatFromBits(MB_LOAD(words, at)),
                            mbFloatFromBits(MB_LOAD(words, at + 1u)), 0.0F, 0.0F);
  if (count > 2u) value.z = mbFloatFromBits(MB_LOAD(words, at + 2u));
  if (count > 3u) value.w = mbFloatFromBits(MB_LOAD(words, at + 3u));
  return value;
}

/// A signed word of an attribute on a grid, times its step.
MB_FUNCTION float mbGridValue(MbUint word, float spacing) {
  MB_PRECISE float value = MB_CAST(float, MB_CAST(int, word)) * spacing;
  return value;
}

/// The low half of the word, as a signed one.
MB_FUNCTION MbUint mbWidenShort(MbUint word) {
  return ((word & 0xFFFFu) ^ 0x8000u) - 0x8000u;
}

/// An attribute in MB_FORMAT_COMPACT other than the position, times `spacing`. With its step, that
/// is its value, or for an octahedral one the arguments of mbOctahedralToVector().
MB_FUNCTION MbFloat4 mbLoadCompact(MB_WORDS words, MbUint at, MbUint compact_bytes, float spacing) {
  MbUint low = MB_LOAD(words, at);
  MbUint high = 0u;
  if (compact_bytes > 4u) high = MB_LOAD(words, at + 1u);
  return mbFloat4(
      mbGridValue(mbWidenShort(low), spacing), mbGridValue(mbWidenShort(low >> 16), spacing),
      mbGridValue(mbWidenShort(high), spacing), mbGridValue(mbWidenShort(high >> 16), spacing));
}

// ---- Fetch in the packed layout ----------------------------------------------------------------
//
// `page` is the word at which a page from mbDecodePacked() begins, and meshlets count within it.
// With a meshlet, attribute, triangle and vertex below their counts, no read leaves the page.
// docs/pack-format.md has the bits.

/// What is the same for all vertices and triangles of a meshlet. Use only its counts.
MB_STRUCT(MbPackedMeshlet) {
  MbUint vertexCount, primCount;
  MbUint page, record;
  MbUint corner_bits, narrowest, narrow, triangles_at;
};

/// What is the same for all of a meshlet's values of one attribute.
MB_STRUCT(MbPackedAttribute) {
  MbUint4 anchor, widths;
  MbUint page, shift, flags;
  MbUint stored, stride, values_at;
  MbUint mask_at, repeats_at, repeat_bits;
};
#define MB_PACKED_FLOAT 1u
#define MB_PACKED_EXACT 2u
#define MB_PACKED_REPEATS 4u

// The 32 bits from bit `shift` of a word on. A shader with 64-bit integers may define a quicker
// one.
#ifndef MB_LOAD_BITS
#define MB_LOAD_BITS(words, index, shift) \
  mbJoinWords(MB_LOAD(words, index), MB_LOAD(words, (index) + 1u), shift)
#endif

/// The 32 bits from a bit of a page.
MB_FUNCTION MbUint mbPageBits(MB_WORDS words, MbUint page, MbUint at) {
  return MB_LOAD_BITS(words, page + at / 32u, at % 32u);
}

MB_FUNCTION MbUint mbLowBits(MbUint bits, MbUint width) {
#if defined(GL_core_profile) && !defined(MB_HLSL)
  return bitfieldExtract(bits, 0, int(width));
#else
  return width < 32u ? bits & ((1u << width) - 1u) : bits;
#endif
}

/// Four fields in a row. Nearly always, two of them come in one read.
MB_FUNCTION MbUint4 mbPageFields(MB_WORDS words, MbUint page, MbUint at, MbUint4 widths) {
  MbUint4 bits;
  MbUint middle = at + widths.x + widths.y;
  bits.x = mbPageBits(words, page, at);
  bits.z = mbPageBits(words, page, middle);
  bits.y = bits.x >> (widths.x % 32u);
  bits.w = bits.z >> (widths.z % 32u);
  if (widths.x + widths.y > 32u) bits.y = mbPageBits(words, page, at + widths.x);
  if (widths.z + widths.w > 32u) bits.w = mbPageBits(words, page, middle + widths.z);
  bits.x = mbLowBits(bits.x, widths.x);
  bits.y = mbLowBits(bits.y, widths.y);
  bits.z = mbLowBits(bits.z, widths.z);
  bits.w = mbLowBits(bits.w, widths.w);
  return bits;
}

/// Of the mask at `at`: twice the number of bits that are set before a place, plus the bit there.
MB_FUNCTION MbUint mbMaskRank(MB_WORDS words, MbUint page, MbUint at, MbUint place) {
  MbUint before = 0u;
  for (; place >= 32u; place -= 32u, at += 32u) before += mbCountBits(mbPageBits(words, page, at));
  MbUint bits = mbPageBits(words, page, at);
  return 2u * (before + mbCountBits(bits & ((1u << place) - 1u))) + ((bits >> place) & 1u);
}

MB_FUNCTION MbUint4 mbUnpackWidths(MbUint bits) {
  MbUint4 widths;
  widths.x = bits & 63u;
  widths.y = (bits >> 6) & 63u;
  widths.z = (bits >> 12) & 63u;
  widths.w = (bits >> 18) & 63u;
  return widths;
}

MB_FUNCTION MbUint mbUnzigzag(MbUint code) {
  return (code >> 1) ^ (0u - (code & 1u));
}

/// Between the bits of floats and signed integers in the same order, either way.
MB_FUNCTION MbUint mbFlipNegative(MbUint bits) {
  return bits ^ ((0u - (bits >> 31)) >> 1);
}

MB_FUNCTION MbUint mbPackedMeshletCount(MB_WORDS words, MbUint page) {
  return MB_LOAD(words, page);
}

/// The records lie in an array from word 4 of the page, so each can be one 128-bit load instead.
MB_FUNCTION MbCullRecord mbPackedCull(MB_WORDS words, MbUint page, MbUint meshlet) {
  MbUint at = page + 4u + 4u * meshlet;
  MbCullRecord record;
  record.x = MB_LOAD(words, at);
  record.y = MB_LOAD(words, at + 1u);
  record.z = MB_LOAD(words, at + 2u);
  record.w = MB_LOAD(words, at + 3u);
  return record;
}

/// Only with MB_PACK_LOD.
MB_FUNCTION MbMeshletLod mbPackedLod(MB_WORDS words, MbUint page, MbUint meshlet) {
  MbUint at = page + MB_LOAD(words, page + 1u) + 2u * meshlet;
  MbMeshletLod lod;
  lod.group = MB_LOAD(words, at);
  lod.source = MB_LOAD(words, at + 1u);
  return lod;
}

/// The bit at which a triangle begins, counted from the meshlet's first.
MB_FUNCTION MbUint mbPackedTriangleBit(MbPackedMeshlet meshlet, MbUint prim) {
  return 3u * (meshlet.corner_bits * prim - (prim < meshlet.narrowest ? prim : meshlet.narrowest) -
               (prim < meshlet.narrow ? prim : meshlet.narrow));
}

MB_FUNCTION MbPackedMeshlet mbPackedMeshlet(MB_WORDS words, MbUint page, MbUint meshlet) {
  MbPackedMeshlet m;
  m.page = page;
  m.record = page + MB_LOAD(words, page + 2u) + MB_LOAD(words, page + 3u) * meshlet;
  MbUint counts = MB_LOAD(words, m.record);
  MbUint last = counts & 0xFFu;
  m.vertexCount = last + 1u;
  m.primCount = ((counts >> 8) & 0xFFu) + 1u;
  m.narrowest = (counts >> 16) & 0xFFu;
  m.narrow = counts >> 24;
  last |= last >> 1;
  last |= last >> 2;
  m.corner_bits = mbCountBits(last | (last >> 4) | 3u);
  m.triangles_at = MB_LOAD(words, m.record + 1u) - mbPackedTriangleBit(m, m.primCount);
  return m;
}

MB_FUNCTION MbUint3 mbPackedTriangle(MB_WORDS words, MbPackedMeshlet meshlet, MbUint prim) {
  MbUint width = meshlet.corner_bits - (prim < meshlet.narrowest ? 1u : 0u) -
                 (prim < meshlet.narrow ? 1u : 0u);
  MbUint at = meshlet.triangles_at + mbPackedTriangleBit(meshlet, prim);
  return mbSplitCorners(mbPageBits(words, meshlet.page, at), width, meshlet.vertexCount - 1u);
}

/// Only with MB_PACK_TRIANGLE_IDS; as MbPageBuffers::triangle_ids.
MB_FUNCTION MbUint mbPackedTriangleId(MB_WORDS words, MbPackedMeshlet meshlet, MbUint prim) {
  MbUint ids = MB_LOAD(words, meshlet.record + MB_LOAD(words, meshlet.page + 3u) - 1u);
  return MB_LOAD(words, meshlet.page + ids + prim);
}

/// `slot` is the attribute's place among its mesh's; the position's is 0.
MB_FUNCTION MbPackedAttribute mbPackedAttribute(MB_WORDS words, MbPackedMeshlet meshlet,
                                                MbUint slot) {
  MbUint at = MB_LOAD(words, meshlet.record + 1u + 2u * slot);
  MbUint form = MB_LOAD(words, meshlet.record + 2u + 2u * slot);
  MbUint prefix = mbPageBits(words, meshlet.page, at);
  MbPackedAttribute a;
  a.page = meshlet.page;
  a.shift = prefix & 31u;
  a.flags = ((prefix >> 5) & 3u) | (form >> 31 << 2);
  a.widths = mbUnpackWidths(form);
  a.stride = a.widths.x + a.widths.y + a.widths.z + a.widths.w;
  a.stored = meshlet.vertexCount;
  a.repeat_bits = 0u;
  at += 7u;
  a.mask_at = at + 12u;
  a.repeats_at = a.mask_at + meshlet.vertexCount;
  if ((a.flags & MB_PACKED_REPEATS) != 0u) {
    a.stored = ((prefix >> 7) & 0xFFu) + 1u;
    a.repeat_bits = (prefix >> 15) & 15u;
    at = a.repeats_at + (meshlet.vertexCount - a.stored) * a.repeat_bits;
  }

  MbUint more_words = (form >> 29) & 3u;
  MbUint4 anchor_widths;
  anchor_widths.x = ((form >> 24) & 31u) + 1u;
  anchor_widths.y = anchor_widths.x;
  anchor_widths.z = more_words > 0u ? anchor_widths.x : 0u;
  anchor_widths.w = more_words > 1u ? anchor_widths.x : 0u;
  MbUint4 codes = mbPageFields(words, a.page, at, anchor_widths);
  a.anchor.x = mbUnzigzag(codes.x);
  a.anchor.y = mbUnzigzag(codes.y);
  a.anchor.z = mbUnzigzag(codes.z);
  a.anchor.w = mbUnzigzag(codes.w);
  a.values_at = at + (2u + more_words) * anchor_widths.x;
  return a;
}

/// Which of the stored values a vertex has.
MB_FUNCTION MbUint mbPackedEntry(MB_WORDS words, MbPackedAttribute a, MbUint vertex) {
  if ((a.flags & MB_PACKED_REPEATS) == 0u) return vertex;
  MbUint rank = mbMaskRank(words, a.page, a.mask_at, vertex);
  MbUint before = rank / 2u;
  if (rank % 2u != 0u) return before;
  MbUint back = mbLowBits(
      mbPageBits(words, a.page, a.repeats_at + (vertex - before) * a.repeat_bits), a.repeat_bits);
  return back < before ? before - 1u - back : 0u;
}

MB_FUNCTION MbUint4 mbPackedEntryWords(MB_WORDS words, MbPackedAttribute a, MbUint entry) {
  MbUint4 value = mbPageFields(words, a.page, a.values_at + entry * a.stride, a.widths);
  value.x = a.anchor.x + (value.x << a.shift);
  value.y = a.anchor.y + (value.y << a.shift);
  value.z = a.anchor.z + (value.z << a.shift);
  value.w = a.anchor.w + (value.w << a.shift);
  return value;
}

/// A vertex's stored integers. Those of MB_JOINTS are the joints.
MB_FUNCTION MbUint4 mbPackedWords(MB_WORDS words, MbPackedAttribute a, MbUint vertex) {
  return mbPackedEntryWords(words, a, mbPackedEntry(words, a, vertex));
}

MB_FUNCTION float mbMoveFloat(float value, MbUint code) {
  return mbFloatFromBits(mbFlipNegative(mbFlipNegative(mbBitsOfFloat(value)) + mbUnzigzag(code)));
}

/// One of the `stored` positions, so that a rasterizer can transform each of them once.
MB_FUNCTION MbFloat3 mbPackedEntryPosition(MB_WORDS words, MbPackedAttribute a, MbUint entry,
                                           float spacing) {
  MbUint4 cell = mbPackedEntryWords(words, a, entry);
  MbFloat3 p = mbFloat3(mbGridValue(cell.x, spacing), mbGridValue(cell.y, spacing),
                        mbGridValue(cell.z, spacing));
  if ((a.flags & MB_PACKED_EXACT) == 0u) return p;
  MbUint at = a.values_at + a.stored * a.stride;
  MbUint rank = mbMaskRank(words, a.page, at + 18u, entry);
  if (rank % 2u == 0u) return p;
  MbUint4 widths = mbUnpackWidths(mbPageBits(words, a.page, at) & 0x3FFFFu);
  at += 18u + a.stored + rank / 2u * (widths.x + widths.y + widths.z);
  MbUint4 codes = mbPageFields(words, a.page, at, widths);
  return mbFloat3(mbMoveFloat(p.x, codes.x), mbMoveFloat(p.y, codes.y), mbMoveFloat(p.z, codes.z));
}

/// `spacing` is the mesh's position_step. A point has the same bits in every meshlet.
MB_FUNCTION MbFloat3 mbPackedPosition(MB_WORDS words, MbPackedAttribute a, MbUint vertex,
                                      float spacing) {
  return mbPackedEntryPosition(words, a, mbPackedEntry(words, a, vertex), spacing);
}

MB_FUNCTION float mbWordValue(MbPackedAttribute a, MbUint word, float spacing) {
  return (a.flags & MB_PACKED_FLOAT) != 0u ? mbFloatFromBits(mbFlipNegative(word))
                                           : mbGridValue(word, spacing);
}

/// Any attribute but the position, the normal and the tangent; components that it lacks are 0.
/// `spacing` is MbAttribute::step, or for a morph position the mesh's position_step.
MB_FUNCTION MbFloat4 mbPackedValue(MB_WORDS words, MbPackedAttribute a, MbUint vertex,
                                   float spacing) {
  MbUint4 value = mbPackedWords(words, a, vertex);
  return mbFloat4(mbWordValue(a, value.x, spacing), mbWordValue(a, value.y, spacing),
                  mbWordValue(a, value.z, spacing), mbWordValue(a, value.w, spacing));
}

/// The normal, or the tangent with its sign in w. `spacing` is MbAttribute::step.
MB_FUNCTION MbFloat4 mbPackedDirection(MB_WORDS words, MbPackedAttribute a, MbUint vertex,
                                       float spacing) {
  if ((a.flags & MB_PACKED_FLOAT) != 0u) return mbPackedValue(words, a, vertex, spacing);
  MbUint4 value = mbPackedWords(words, a, vertex);
  MbFloat3 unit =
      mbOctahedralToVector(mbGridValue(value.x, spacing), mbGridValue(value.y, spacing));
  return mbFloat4(unit.x, unit.y, unit.z, mbGridValue(value.z, 1.0F));
}
#endif
// NOLINTEND(modernize-*)

#endif
