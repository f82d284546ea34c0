#pragma once

// From the Phong materials of older formats to the scene's, which follow glTF.

#include <algorithm>
#include <cmath>
#include <string_view>

#include "base/angles.hpp"
#include "meshbake/scene.hpp"

namespace meshbake::import {

/// The name of the material of faces that have none.
inline constexpr std::string_view kDefaultMaterial = "default";

inline Material defaultMaterial() {
  Material material;
  material.name = kDefaultMaterial;
  return material;
}

/// The roughness whose highlight is as wide as that of a Blinn-Phong exponent.
inline float roughnessOfShininess(float exponent) {
  return std::sqrt(std::sqrt(2 / (std::max(exponent, 0.0F) + 2)));
}

/// A texture whose transform was given for UVs with their origin at the bottom left.
inline Texture textureWithVUp(std::string_view slot, std::string_view uri,
                              std::array<float, 2> offset, std::array<float, 2> scale,
                              float radians = 0) {
  const auto [sine, cosine] = turnByRadians(radians);
  const std::array<float, 2> flipped = {static_cast<float>(offset[0] - sine * scale[1]),
                                        static_cast<float>(1 - cosine * scale[1] - offset[1])};
  return {std::string(slot), std::string(uri), 0, flipped, scale, radians};
}

inline uint32_t normalMapUvSet(const Material& material) {
  const auto found = std::ranges::find(material.textures, "normal", &Texture::slot);
  return found == material.textures.end() ? 0 : found->uv_set;
}

/// In FBX and COLLADA a texture takes the place of a factor, where in the scene it is multiplied by
/// it. Files keep whatever value the factor last had.
inline void letTexturesReplaceFactors(Material& material, float emission = 1) {
  for (const Texture& texture : material.textures) {
    if (texture.slot == "baseColor") std::fill_n(material.base_color.begin(), 3, 1.0F);
    if (texture.slot == "emissive") material.emissive.fill(emission);
    if (texture.slot == "metallic") material.metallic = 1;
    if (texture.slot == "roughness") material.roughness = 1;
  }
}

inline void inferAlphaMode(Material& material) {
  const bool has_map = std::ranges::any_of(
      material.textures, [](const Texture& texture) { return texture.slot == "opacity"; });
  material.alpha_mode = has_map || material.base_color[3] < 1 ? MB_ALPHA_BLEND : MB_ALPHA_OPAQUE;
}

}  // namespace meshbake::import
