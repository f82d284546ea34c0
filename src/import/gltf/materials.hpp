#pragma once

#include <compare>
#include <span>
#include <vector>

#include "import/gltf/json.hpp"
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
  Materials(Json root, Scene& scene);

  /// The scene's index for a primitive's `material`, which may be absent.
  uint32_t use(Json index);

  /// For each UV set whose textures all agree on a transform, that transform. The material's
  /// textures no longer carry it.
  [[nodiscard]] const std::vector<UvTransform>& uvTransforms(uint32_t material) const {
    return transforms_[material];
  }

 private:
  [[nodiscard]] Material read(Json json) const;
  void addTextures(Json holder, Material& material) const;
  [[nodiscard]] std::string imageOf(Json texture) const;

  Scene& scene_;
  std::vector<Json> materials_;
  std::vector<Json> textures_;
  std::vector<Json> images_;
  std::vector<uint32_t> scene_indices_;  ///< Per material, then for the default.
  std::vector<std::vector<UvTransform>> transforms_;
};

}  // namespace meshbake::import::gltf
