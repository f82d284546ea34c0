#include "base/material.hpp"

namespace meshbake {

Sampler samplerOf(const MbTexture& texture) {
  return {static_cast<MbWrap>(texture.wrap_u), static_cast<MbWrap>(texture.wrap_v),
          static_cast<MbFilter>(texture.mag_filter), static_cast<MbFilter>(texture.min_filter)};
}

Material toMaterial(const MbMaterial& from, const MbTexture* textures) {
  Material material = {textOrEmpty(from.name),
                       std::to_array(from.base_color),
                       std::to_array(from.emissive),
                       from.metallic,
                       from.roughness,
                       from.alpha_cutoff,
                       static_cast<MbAlphaMode>(from.alpha_mode),
                       from.double_sided != 0,
                       {},
                       from.source,
                       from.unlit != 0,
                       textOrEmpty(from.extensions),
                       textOrEmpty(from.extras)};
  for (const MbTexture& t : std::span(textures + from.first_texture, from.texture_count)) {
    material.textures.push_back({textOrEmpty(t.slot), textOrEmpty(t.uri), t.uv_set,
                                 std::to_array(t.offset), std::to_array(t.scale), t.rotation,
                                 samplerOf(t), t.strength, MB_NONE, t.source});
  }
  return material;
}

}  // namespace meshbake
