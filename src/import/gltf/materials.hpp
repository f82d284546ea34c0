#pragma once

#include <compare>
#include <span>
#include <vector>

#include "import/gltf/buffers.hpp"
#include "meshbake/scene.hpp"

namespace meshbake::import::gltf {

/// A KHR_texture_transform that belongs in the UVs themselves.
struct UvTransform {
  uint32_t uv_set;
  std::array<float, 2> offset;
  std::array<float, 2> scale;
  float rotation;

  auto operator<=>(const UvTransform&) const = default;
  void apply(std::span<float> uvs) const;
};

/// Adds a file's materials to the scene as primitives come to use them.
class Materials {
 public:
  Materials(Context& context, Json root, Buffers& buffers);

  /// The scene's index for a primitive's `material`, which may be absent.
  uint32_t use(Json index);

  /// For each UV set whose textures all agree on a transform, that transform. The material's
  /// textures no longer carry it.
  [[nodiscard]] const std::vector<UvTransform>& uvTransforms(uint32_t material) const {
    return transforms_[material];
  }

 private:
  Material read(Json json);
  void addTextures(Json holder, Material& material, bool diffuse_is_base);
  Texture readTexture(std::string_view slot, Json info);
  void useImage(uint32_t index, Texture& texture);
  void embed(Json json, SourceImage& image);

  Context& context_;
  Scene& scene_;
  Buffers& buffers_;
  std::vector<Json> samplers_;
  std::vector<Json> materials_;
  std::vector<Json> textures_;
  std::vector<Json> images_;
  std::vector<uint32_t> scene_indices_;  ///< Per material, then for the default.
  std::vector<uint32_t> scene_images_;   ///< Per image.
  std::vector<std::vector<UvTransform>> transforms_;
};

}  // namespace meshbake::import::gltf
