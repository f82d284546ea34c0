// glTF's metallic-roughness model in a studio of three lights and a sky, and the way from light to
// a display's numbers. This file compiles as GLSL and as C++. Directions are in view space.

#ifndef MESHBAKE_PREVIEW_LIGHTING_H
#define MESHBAKE_PREVIEW_LIGHTING_H

#include "posing.h"

#ifdef __cplusplus
#define IN(type) const type&
namespace meshbake::preview::shading {
#else
#define IN(type) type
#endif

/// A point of a surface, after its textures.
struct Surface {
  vec3 color;
  vec3 normal;  // Of unit length.
  float metallic, roughness, occlusion;
};

// The lights follow the camera, so every side of a model is lit alike. A warm key light and a cool
// fill show the form, and a light from behind parts it from the background. The colours are what a
// white surface that faces the light gives back.
const vec3 kKeyDirection = vec3(-0.54F, 0.58F, 0.6099F);
const vec3 kKeyColor = vec3(1.02F, 0.95F, 0.84F);
const vec3 kFillDirection = vec3(0.86F, 0.05F, 0.5078F);
const vec3 kFillColor = vec3(0.16F, 0.19F, 0.25F);
const vec3 kRimDirection = vec3(0.55F, 0.45F, -0.7036F);
const vec3 kRimColor = vec3(0.36F, 0.4F, 0.48F);
/// The lights are wide, as soft boxes are: this much is added to the width of every highlight.
const float kLightWidth = 0.05F;

// The sky stays level with the world, which gives metal a horizon to mirror.
const vec3 kGroundColor = vec3(0.1F, 0.09F, 0.08F);
const vec3 kHorizonColor = vec3(0.5F, 0.49F, 0.47F);
const vec3 kZenithColor = vec3(0.26F, 0.3F, 0.38F);

const float kDielectricReflectance = 0.04F;  // As glTF fixes it.
const float kRescattered = 0.7F;             // What GGX at its roughest loses.
/// A model with no colour of its own is pure white, whose form the tone curve would flatten.
const float kWhiteDimming = 0.3F;

/// `height` is the sine of the angle above the horizon, which a rough surface blurs.
MB_FUNCTION vec3 skyColor(float height, float roughness) {
  float blur = 0.04F + 1.2F * roughness * roughness;
  return mix(kGroundColor, mix(kHorizonColor, kZenithColor, max(height, 0.0F)),
             smoothstep(-blur, blur, height));
}

/// A direction's cosines with the three lights. The fourth is idle, and lets a CPU use vectors.
MB_FUNCTION vec4 towardLights(vec3 v) {
  return vec4(kKeyDirection.x, kFillDirection.x, kRimDirection.x, 0) * v.x +
         vec4(kKeyDirection.y, kFillDirection.y, kRimDirection.y, 0) * v.y +
         vec4(kKeyDirection.z, kFillDirection.z, kRimDirection.z, 0) * v.z;
}

MB_FUNCTION vec3 sumOfLights(vec4 shares) {
  return kKeyColor * shares.x + kFillColor * shares.y + kRimColor * shares.z;
}

/// Appendix B of glTF 2.0, times pi and the cosine: Lambert's diffuse term, and a GGX highlight
/// with Schlick's Fresnel term. Smith's shadowing is taken as linear in the width.
MB_FUNCTION vec3 directLight(vec3 diffuse, vec3 specular, float width, vec3 normal, vec3 to_eye) {
  vec4 lit = max(towardLights(normal), 0.0F);
  float seen = dot(normal, to_eye);
  // The halfway vector is the sum of those to the light and to the eye.
  vec4 halfway_squared = max(2.0F + 2.0F * towardLights(to_eye), 1e-4F);
  vec4 aligned_squared = min((lit + seen) * (lit + seen) / halfway_squared, 1.0F);
  vec4 narrowing = aligned_squared * (width * width - 1.0F) + 1.0F;
  vec4 shadowing = mix(2.0F * lit * abs(seen), lit + abs(seen), width) + 1e-4F;
  vec4 highlight = lit * (0.5F * width * width) / (narrowing * narrowing * shadowing);
  vec4 slant = 1.0F - 0.5F * sqrt(halfway_squared);
  vec4 fresnel = slant * slant * slant * slant * slant;
  return diffuse * sumOfLights(lit) + specular * sumOfLights(highlight) +
         (1.0F - specular) * sumOfLights(highlight * fresnel);
}

/// The light that a surface sends to the eye. `up` is the world's.
MB_FUNCTION vec3 lightOf(IN(Surface) surface, vec3 to_eye, vec3 up) {
  vec3 n = surface.normal;
  float width = min(surface.roughness * surface.roughness + kLightWidth, 1.0F);
  float dimming = kWhiteDimming * largestOf(surface.color * surface.color);
  // Rough metal scatters much of its light more than once, which is near enough to diffuse.
  float mirroring = surface.metallic * (1.0F - kRescattered * width);
  vec3 diffuse = surface.color * ((1.0F - mirroring) * (1.0F - kDielectricReflectance - dimming));
  vec3 specular = surface.color * mirroring + kDielectricReflectance * (1.0F - surface.metallic);
  vec3 direct = directLight(diffuse, specular, width, n, to_eye);

  float seen = dot(n, to_eye);
  float mirrored_height = mix(dot(2.0F * seen * n - to_eye, up), dot(n, up), width * width);
  float slant = 1.0F - min(abs(seen), 1.0F);
  vec3 grazing = max(vec3(1.0F - surface.roughness), specular);
  vec3 ambient = diffuse * skyColor(dot(n, up), 1.0F) +
                 mix(specular, grazing, slant * slant * slant * slant * slant) *
                     skyColor(mirrored_height, surface.roughness);
  // Wide lights are half sky, so creases dim them too.
  return direct * (0.5F + 0.5F * surface.occlusion) + ambient * surface.occlusion;
}

/// Leaves colours as they are up to a knee, so that a texture looks as it was painted. Brighter
/// ones keep their hue and fade to white, as with Khronos's PBR Neutral curve.
MB_FUNCTION vec3 toneMapped(vec3 light) {
  const float kKnee = 0.7F;
  const float kFading = 0.15F;
  float peak = largestOf(light);
  if (peak <= kKnee) return light;
  float shown = 1.0F - (1.0F - kKnee) * (1.0F - kKnee) / (peak + 1.0F - 2.0F * kKnee);
  return mix(vec3(shown), light * (shown / peak), 1.0F / (1.0F + kFading * (peak - shown)));
}

// The transfer function of IEC 61966-2-1, and its inverse.
MB_FUNCTION float srgbOf(float value) {
  return value <= 0.0031308F ? 12.92F * value : 1.055F * pow(value, 1.0F / 2.4F) - 0.055F;
}
MB_FUNCTION float linearOf(float value) {
  return value <= 0.04045F ? value / 12.92F : pow((value + 0.055F) / 1.055F, 2.4F);
}
MB_FUNCTION vec3 srgbOf(vec3 color) {
  return vec3(srgbOf(color.x), srgbOf(color.y), srgbOf(color.z));
}
MB_FUNCTION vec3 linearOf(vec3 color) {
  return vec3(linearOf(color.x), linearOf(color.y), linearOf(color.z));
}

#ifdef __cplusplus
}  // namespace meshbake::preview::shading
#endif
#undef IN

#endif
