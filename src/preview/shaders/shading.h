// The colour of a pixel, for every renderer. This file compiles as GLSL and as C++.
//
// A picture is made in three steps, of which none depends on the order of drawing:
//  1. If hasSolids(), each pixel finds its nearest solid triangle, and shadePixel() colours it.
//     Where needsAlphaTest(), a triangle counts only at the pixels at which isSolidAt().
//  2. Where hasVeil(), the triangles are drawn again. Each fragment that is nearer than the pixel's
//     solid joins its veilAt() to the pixel's Veil.
//  3. finalColor() lays the veil over the solid colour, or over kBackgroundColor.
//
// View space has x right, y up and z toward the viewer. A `pixel` is counted from the top left
// corner of the image, so a pixel's centre ends in .5. Colours are linear.
//
// GLSL must first define SAMPLE_TEXTURE(index, uv, per_x, per_y), as textureGrad() of that one of
// preview::Materials::textures(), and passes 0 for `textures`.

#ifndef MESHBAKE_PREVIEW_SHADING_H
#define MESHBAKE_PREVIEW_SHADING_H

#include "lighting.h"

#ifdef __cplusplus
#define IN(type) const type&
#define SAMPLE_TEXTURE(index, uv, per_x, per_y) sampleTexture(textures, index, uv, per_x, per_y)
namespace meshbake::preview {
class Materials;
glm::vec4 sampleTexture(const Materials& materials, glm::uint index, glm::vec2 uv, glm::vec2 per_x,
                        glm::vec2 per_y);
}  // namespace meshbake::preview
namespace meshbake::preview::shading {
using Textures = Materials;
#else
#define IN(type) type
#define Textures uint
#endif

// As preview::View.
const uint kViewShaded = 0u;
const uint kViewMeshlets = 1u;
const uint kViewNormals = 2u;
const uint kViewUv = 3u;
const uint kViewFill = 4u;
const uint kViewCone = 5u;
const uint kViewLevel = 6u;
const uint kViewClay = 7u;
const uint kViewWireframe = 8u;
const uint kViewError = 9u;
const uint kViewOverdraw = 10u;

const vec3 kBackgroundColor = vec3(0.01298F, 0.01521F, 0.02122F);  // 30, 33 and 40 in sRGB.

/// What is the same for a whole picture. See preview::lookOf().
struct Look {
  Affine view_to_world;  // Only turns.
  vec2 half_size;        // Of the image, in pixels.
  float focal_length;    // In pixels.
  uint view;
  float oversampling;  // Pixels of the image along one pixel of the finished picture.
  uint unused_0, unused_1, unused_2;
};

// Bits of Map::flags.
const uint kSecondUvSet = 1u;
const uint kOpacityInAlpha = 2u;  // And not in green.

/// A material's use of a texture.
struct Map {
  vec2 u_axis, v_axis, offset;  // Its transform of the UVs.
  uint index;                   // For SAMPLE_TEXTURE; MB_NONE if there is no texture.
  uint flags;
};

// Bits of Material::flags.
const uint kMasked = 1u;
const uint kBlended = 2u;
const uint kUnlit = 4u;

struct Material {
  vec4 base_color;
  vec3 emissive;
  uint flags;
  float metallic, roughness, normal_scale, occlusion_strength;
  uint uv_sets[2];    // NOLINT(modernize-avoid-c-arrays): for Vertex::uv; MB_NONE for none.
  float solid_alpha;  // The least alpha that is solid.
  uint unused;
  Map color_map, opacity_map, metallic_map, roughness_map, normal_map, occlusion_map, emissive_map;
};

// Bits of MeshletFacts::flags.
const uint kFactMirrored = 1u;  // Its instance is.
const uint kFactHasUv = 2u;

/// What the views show of the meshlet that a triangle is in.
struct MeshletFacts {
  uint id;  // Its number in the pack.
  uint level;
  uint flags;
  float fill;         // Its triangles over the pack's limit.
  float cone_cutoff;  // As in MbBounds.
  float error;        // Of its source group, in world space; 0 at level 0.
};

/// In view space: see transformed().
struct Triangle {
  Vertex a, b, c;
};

// ---- Interpolation ------------------------------------------------------------------------------

/// Where the ray through a pixel meets a triangle's plane: the shares of b and of c.
struct Hit {
  vec2 at;
  vec2 per_x, per_y;  // Their change to the next pixel.
  vec3 ray;           // Its z is -1.
  vec3 face;          // The triangle's normal by its winding, of any length.
};

MB_FUNCTION Hit hitOf(IN(Look) look, IN(Triangle) triangle, vec2 pixel) {
  // Everything is measured against the triangle's distance, so that no product leaves the range.
  vec3 reach = abs(triangle.a.position) + abs(triangle.b.position);
  float shrink = 1.0F / max(largestOf(reach), 1e-36F);
  vec3 a = triangle.a.position * shrink;
  vec3 ab = (triangle.b.position - triangle.a.position) * shrink;
  vec3 ac = (triangle.c.position - triangle.a.position) * shrink;
  vec3 toward_b = cross(ac, a);
  vec3 toward_c = cross(a, ab);
  float pitch = 1.0F / look.focal_length;

  Hit hit;
  hit.ray = vec3((pixel - look.half_size) * vec2(pitch, -pitch), -1);
  hit.face = cross(ab, ac);
  float whole = dot(hit.ray, hit.face);
  float scale = abs(whole) > 1e-30F ? 1.0F / whole : 0.0F;
  hit.at = vec2(dot(hit.ray, toward_b), dot(hit.ray, toward_c)) * scale;
  hit.per_x = (vec2(toward_b.x, toward_c.x) - hit.at * hit.face.x) * (scale * pitch);
  hit.per_y = (vec2(toward_b.y, toward_c.y) - hit.at * hit.face.y) * (scale * -pitch);
  // A rasterizer may give a triangle a pixel that lies just outside it.
  hit.at = max(hit.at, 0.0F);
  hit.at /= max(hit.at.x + hit.at.y, 1.0F);
  return hit;
}

#define INTERPOLATE(field)                                               \
  (triangle.a.field + hit.at.x * (triangle.b.field - triangle.a.field) + \
   hit.at.y * (triangle.c.field - triangle.a.field))

/// A triangle in a texture: its first corner, and the edges from there.
struct Chart {
  vec2 a, ab, ac;
};

MB_FUNCTION vec2 uvOf(IN(Map) map, vec4 sets) {
  return (map.flags & kSecondUvSet) != 0u ? map.u_axis * sets.z + map.v_axis * sets.w
                                          : map.u_axis * sets.x + map.v_axis * sets.y;
}

MB_FUNCTION Chart chartOf(IN(Map) map, IN(Triangle) triangle) {
  Chart chart = {uvOf(map, triangle.a.uv) + map.offset, uvOf(map, triangle.b.uv - triangle.a.uv),
                 uvOf(map, triangle.c.uv - triangle.a.uv)};
  return chart;
}

/// One where there is no texture.
MB_FUNCTION vec4 texelOf(IN(Textures) textures, IN(Map) map, IN(Triangle) triangle, IN(Hit) hit) {
  if (map.index == MB_NONE) return vec4(1);
  Chart chart = chartOf(map, triangle);
  return SAMPLE_TEXTURE(map.index, chart.a + hit.at.x * chart.ab + hit.at.y * chart.ac,
                        hit.per_x.x * chart.ab + hit.per_x.y * chart.ac,
                        hit.per_y.x * chart.ab + hit.per_y.y * chart.ac);
}

// ---- Materials ----------------------------------------------------------------------------------

MB_FUNCTION vec4 baseColorOf(IN(Textures) textures, IN(Material) material, IN(Triangle) triangle,
                             IN(Hit) hit) {
  vec4 color = material.base_color * clamp(INTERPOLATE(color), 0.0F, 1.0F) *
               texelOf(textures, material.color_map, triangle, hit);
  vec4 opacity = texelOf(textures, material.opacity_map, triangle, hit);
  color.w *= (material.opacity_map.flags & kOpacityInAlpha) != 0u ? opacity.w : opacity.y;
  return color;
}

/// `normal` is that of the triangle's front. Without tangents, the triangle's own UVs give them.
MB_FUNCTION vec3 mappedNormal(IN(Textures) textures, IN(Material) material, IN(Triangle) triangle,
                              IN(Hit) hit, vec3 normal) {
  if (material.normal_map.index == MB_NONE) return normal;
  vec3 tangent = vec3(INTERPOLATE(tangent));
  vec3 bitangent = cross(normal, tangent) * triangle.a.tangent.w;
  if (tangent == vec3(0)) {
    Chart chart = chartOf(material.normal_map, triangle);
    vec3 ab = triangle.b.position - triangle.a.position;
    vec3 ac = triangle.c.position - triangle.a.position;
    float turn = chart.ab.x * chart.ac.y < chart.ab.y * chart.ac.x ? -1.0F : 1.0F;
    tangent = (ab * chart.ac.y - ac * chart.ab.y) * turn;
    tangent = directionOf(tangent - normal * dot(normal, tangent));
    // A map's green points up the image, and V runs down it.
    vec3 down = (ac * chart.ab.x - ab * chart.ac.x) * turn;
    bitangent = cross(normal, tangent);
    if (dot(bitangent, down) > 0.0F) bitangent = -bitangent;
  }
  vec3 tilt = vec3(texelOf(textures, material.normal_map, triangle, hit)) * 2.0F - 1.0F;
  return directionOf((tangent * tilt.x + bitangent * tilt.y) * material.normal_scale +
                     normal * tilt.z);
}

/// The normal of the triangle's front: its vertices', or else its own.
MB_FUNCTION vec3 frontNormal(IN(MeshletFacts) facts, IN(Triangle) triangle, IN(Hit) hit) {
  vec3 normal = INTERPOLATE(normal);
  if (normal != vec3(0)) return directionOf(normal);
  return directionOf((facts.flags & kFactMirrored) != 0u ? -hit.face : hit.face);
}

/// 1 if the eye sees the triangle's front, or -1.
MB_FUNCTION float sideOf(IN(MeshletFacts) facts, IN(Hit) hit) {
  return (dot(hit.ray, hit.face) < 0.0F) == ((facts.flags & kFactMirrored) == 0u) ? 1.0F : -1.0F;
}

MB_FUNCTION vec3 litColor(IN(Look) look, IN(Surface) surface, IN(Hit) hit, vec3 emitted) {
  return toneMapped(lightOf(surface, -directionOf(hit.ray), vec3(look.view_to_world.y)) + emitted);
}

MB_FUNCTION vec3 materialColor(IN(Look) look, IN(Textures) textures, IN(Material) material,
                               IN(MeshletFacts) facts, IN(Triangle) triangle, IN(Hit) hit,
                               vec3 base_color) {
  if ((material.flags & kUnlit) != 0u) return base_color;
  vec4 rough = texelOf(textures, material.roughness_map, triangle, hit);
  // glTF keeps both in one texture.
  vec4 metal = material.metallic_map.index == material.roughness_map.index
                   ? rough
                   : texelOf(textures, material.metallic_map, triangle, hit);
  float open = texelOf(textures, material.occlusion_map, triangle, hit).x;
  vec3 normal = mappedNormal(textures, material, triangle, hit, frontNormal(facts, triangle, hit));
  Surface surface = {base_color, normal * sideOf(facts, hit), material.metallic * metal.z,
                     material.roughness * rough.y, mix(1.0F, open, material.occlusion_strength)};
  vec3 glow = vec3(texelOf(textures, material.emissive_map, triangle, hit));
  return litColor(look, surface, hit, material.emissive * glow);
}

// ---- Views --------------------------------------------------------------------------------------

const vec3 kClayColor = vec3(0.42F, 0.37F, 0.33F);
const vec3 kNoValueColor = vec3(0.25F);

/// `hue` counts turns.
MB_FUNCTION vec3 hueColor(float hue, float saturation, float value) {
  vec3 pure = clamp(abs(fract(vec3(hue) + vec3(3, 2, 1) / 3.0F) * 6.0F - 3.0F) - 1.0F, 0.0F, 1.0F);
  vec3 color = mix(vec3(1), pure, saturation) * value;
  return color * color;
}

/// From blue at 0 through green and yellow to red at 1.
MB_FUNCTION vec3 heatColor(float heat) {
  return hueColor((1.0F - clamp(heat, 0.0F, 1.0F)) * 0.62F, 0.75F, 0.9F);
}

MB_FUNCTION vec3 checkerColor(vec2 uv) {
  vec2 cell = floor(uv * 8.0F);
  float tone = 0.25F + 1.2F * fract((cell.x + cell.y) * 0.5F);
  return tone * vec3(0.25F + 0.7F * fract(cell / 8.0F), 0.5F);
}

/// How much of a pixel the lines along a triangle's edges cover.
MB_FUNCTION float wireCover(IN(Look) look, IN(Hit) hit) {
  vec3 shares = vec3(hit.at, 1.0F - hit.at.x - hit.at.y);
  vec3 per_x = vec3(hit.per_x, hit.per_x.x + hit.per_x.y);
  vec3 per_y = vec3(hit.per_y, hit.per_y.x + hit.per_y.y);
  vec3 gaps = shares / sqrt(max(per_x * per_x + per_y * per_y, 1e-20F));
  const float kHalfWidth = 0.4F;  // In pixels; each of two neighbours draws its half.
  return clamp(kHalfWidth * look.oversampling + 0.5F + largestOf(-gaps), 0.0F, 1.0F);
}

/// The matt colour of a surface in the views that show no materials.
MB_FUNCTION vec3 paintOf(IN(Look) look, IN(MeshletFacts) facts, IN(Triangle) triangle,
                         IN(Hit) hit) {
  if (look.view == kViewMeshlets) {
    uint hash = (facts.id + 1u) * 0x9E3779B1u;
    return hueColor(float(hash >> 16) / 65536.0F, 0.45F + float((hash >> 8) & 7u) * 0.05F,
                    0.66F + float((hash >> 11) & 3u) * 0.07F);
  }
  if (look.view == kViewUv) {
    return (facts.flags & kFactHasUv) != 0u ? checkerColor(vec2(INTERPOLATE(uv))) : kNoValueColor;
  }
  if (look.view == kViewFill) return heatColor(1.0F - facts.fill);
  if (look.view == kViewCone) {
    return facts.cone_cutoff > 1.0F ? kNoValueColor : heatColor(facts.cone_cutoff);
  }
  if (look.view == kViewLevel) {
    return hueColor(float(min(facts.level, 12u)) * 0.072F, facts.level % 2u == 0u ? 0.8F : 0.5F,
                    0.9F);
  }
  if (look.view == kViewError) {
    if (facts.level == 0u) return kNoValueColor;
    float pixels = facts.error * look.focal_length / (look.oversampling * -INTERPOLATE(position.z));
    return heatColor(0.5F + 0.25F * log2(max(pixels, 1e-6F)));  // From a quarter to four pixels.
  }
  if (look.view == kViewWireframe) return mix(kClayColor, kBackgroundColor, wireCover(look, hit));
  return kClayColor;
}

MB_FUNCTION vec3 shadePixel(IN(Look) look, IN(Textures) textures, IN(Material) material,
                            IN(MeshletFacts) facts, IN(Triangle) triangle, vec2 pixel) {
  Hit hit = hitOf(look, triangle, pixel);
  if (look.view == kViewShaded) {
    return materialColor(look, textures, material, facts, triangle, hit,
                         vec3(baseColorOf(textures, material, triangle, hit)));
  }
  vec3 normal = frontNormal(facts, triangle, hit) * sideOf(facts, hit);
  if (look.view == kViewNormals) {
    return linearOf(transformPoint(look.view_to_world, normal) * 0.5F + 0.5F);
  }
  const float kPaintRoughness = 0.6F;  // A faint sheen shows dents that a matt surface hides.
  Surface surface = {paintOf(look, facts, triangle, hit), normal, 0.0F, kPaintRoughness, 1.0F};
  return litColor(look, surface, hit, vec3(0));
}

// ---- Alpha. The views without materials show whole triangles. -----------------------------------

MB_FUNCTION bool hasSolids(uint view) {
  return view != kViewOverdraw;
}

/// `flags` are a Material's.
MB_FUNCTION bool needsAlphaTest(uint view, uint flags) {
  return view == kViewShaded && (flags & (kMasked | kBlended)) != 0u;
}

MB_FUNCTION bool hasVeil(uint view, uint flags) {
  return view == kViewOverdraw || (view == kViewShaded && (flags & kBlended) != 0u);
}

/// Of the triangle's vertices, it reads the positions, the UVs and the colours.
MB_FUNCTION float alphaAt(IN(Look) look, IN(Textures) textures, IN(Material) material,
                          IN(Triangle) triangle, vec2 pixel) {
  return baseColorOf(textures, material, triangle, hitOf(look, triangle, pixel)).w;
}

MB_FUNCTION bool isSolidAt(IN(Look) look, IN(Textures) textures, IN(Material) material,
                           IN(Triangle) triangle, vec2 pixel) {
  return alphaAt(look, textures, material, triangle, pixel) >= material.solid_alpha;
}

/// The see-through fragments of a pixel; all zeros for none. Two join by the maximum of each word
/// of `nearest` and the sum of each word of `sum`, which atomic operations give in any order. The
/// nearest fragment is blended exactly, over a mix of the others, so two layers are exact.
struct Veil {
  uvec4 nearest;  // In each word, nearness above 8 bits: the roots of red, green, blue, and alpha.
  uvec4 sum;      // Of densityOf(). In the overdraw view, w counts fragments.
};

const float kDensityUnit = 16384.0F;  // Leaves room for 70,000 layers.

/// Optical density, which adds up where layers overlap, after the colour that it weighs.
MB_FUNCTION uvec4 densityOf(uvec4 nearest) {
  vec4 layer = vec4(nearest & 0xFFu) / 255.0F;
  float density = -log(max(1.0F - layer.w, 1e-3F)) * kDensityUnit;
  return uvec4(vec4(vec3(layer) * vec3(layer), 1) * density + 0.5F);
}

MB_FUNCTION Veil veilAt(IN(Look) look, IN(Textures) textures, IN(Material) material,
                        IN(MeshletFacts) facts, IN(Triangle) triangle, vec2 pixel) {
  Veil veil = {uvec4(0), uvec4(0, 0, 0, look.view == kViewOverdraw ? 1 : 0)};
  if (look.view == kViewOverdraw) return veil;
  Hit hit = hitOf(look, triangle, pixel);
  vec4 base = baseColorOf(textures, material, triangle, hit);
  if (base.w >= material.solid_alpha || base.w < 0.5F / 255.0F) return veil;
  vec3 color = materialColor(look, textures, material, facts, triangle, hit, vec3(base));
  float nearness = 1.0F / abs(INTERPOLATE(position.z));
  veil.nearest = uvec4(vec4(sqrt(clamp(color, 0.0F, 1.0F)), base.w) * 255.0F + 0.5F) |
                 (floatBitsToUint(nearness) << 1 & 0xFFFFFF00u);
  veil.sum = densityOf(veil.nearest);
  return veil;
}

/// Linear: srgbOf() makes it fit for a display.
MB_FUNCTION vec3 finalColor(uint view, IN(Veil) veil, vec3 solid) {
  if (veil.sum.w == 0u) return solid;
  if (view == kViewOverdraw) return heatColor(log2(float(veil.sum.w)) / 4.0F);  // 1 to 16 layers.
  vec4 rest = vec4(veil.sum - min(densityOf(veil.nearest), veil.sum));
  vec3 behind = mix(min(vec3(rest) / max(rest.w, 1.0F), 1.0F), solid, exp(-rest.w / kDensityUnit));
  vec4 front = vec4(veil.nearest & 0xFFu) / 255.0F;
  return mix(behind, vec3(front) * vec3(front), front.w);
}

#ifdef __cplusplus
static_assert(sizeof(Look) == 80 && sizeof(Material) == 288 && sizeof(Veil) == 32);
}  // namespace meshbake::preview::shading
#undef SAMPLE_TEXTURE
#endif
#undef INTERPOLATE
#undef IN

#endif
