#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "export/glb_geometry.hpp"

namespace meshbake {

/// Writes materials with their textures, samplers and images. They keep the scene's numbers.
class GlbMaterials {
 public:
  GlbMaterials(GlbFile& file, const Scene& scene)
      : file_(file), scene_(scene), records_(scene.materials.size()) {}

  /// A material may not name what a mesh lacks, so meshes that differ may get variants of it.
  size_t use(uint32_t material, const GlbGeometry& geometry);
  void finish();

  /// The texture's index in the file, if glTF can show its image.
  std::optional<size_t> useTexture(const Texture& texture);

 private:
  struct Image {
    size_t index;
    std::string_view extension;  ///< That its format needs.
  };
  std::optional<Image> addImage(const SourceImage& image);
  size_t addOnce(std::string_view list, const std::string& record);

  GlbFile& file_;
  const Scene& scene_;
  std::vector<std::string> records_;
  std::map<std::tuple<uint32_t, std::vector<uint32_t>, bool>, size_t> variants_;
  std::map<uint32_t, std::optional<Image>> images_;
  std::map<std::pair<std::string_view, std::string>, size_t> known_;
};

}  // namespace meshbake
