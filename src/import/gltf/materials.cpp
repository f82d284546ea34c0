#include "import/gltf/materials.hpp"

#include <cmath>
#include <map>

#include "import/gltf/uri.hpp"
#include "import/materials.hpp"
#include "import/refusal.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::gltf {
namespace {

UvTransform transformOf(const Texture& texture) {
  return {texture.uv_set, texture.offset, texture.scale, texture.rotation};
}

/// Takes from the textures the transforms that all users of a UV set share.
std::vector<UvTransform> takeSharedTransforms(std::vector<Texture>& textures) {
  const auto none = [](uint32_t uv_set) { return UvTransform{uv_set, {0, 0}, {1, 1}, 0}; };
  std::map<uint32_t, UvTransform> shared;
  for (const Texture& texture : textures) {
    UvTransform& transform = shared.try_emplace(texture.uv_set, transformOf(texture)).first->second;
    if (transform != transformOf(texture)) transform = none(texture.uv_set);
  }
  std::erase_if(shared, [&](const auto& entry) { return entry.second == none(entry.first); });
  for (Texture& texture : textures) {
    if (shared.contains(texture.uv_set)) texture = {texture.slot, texture.uri, texture.uv_set};
  }
  std::vector<UvTransform> transforms;
  transforms.reserve(shared.size());
  for (const auto& [uv_set, transform] : shared) transforms.push_back(transform);
  return transforms;
}

/// From KHR_materials_pbrSpecularGlossiness, in which a metal has no diffuse colour.
void readGlossyFactors(Json glossy, Material& material) {
  constexpr float kDielectric = 0.04F;
  std::array<float, 3> specular = {1, 1, 1};
  glossy["diffuseFactor"].readNumbers(material.base_color);
  glossy["specularFactor"].readNumbers(specular);
  const bool metal = std::ranges::max(std::span(material.base_color).first<3>()) < kDielectric &&
                     std::ranges::max(specular) > 4 * kDielectric;
  if (metal) std::ranges::copy(specular, material.base_color.begin());
  material.metallic = metal ? 1 : 0;
  material.roughness = static_cast<float>(1 - glossy["glossinessFactor"].number(1));
}

}  // namespace

/// Counter-clockwise on an image whose V runs down, as the extension's text and example have it.
/// Its GLSL sample turns the other way.
void UvTransform::apply(std::span<float> uvs) const {
  const double cosine = std::cos(double{rotation});
  const double sine = std::sin(double{rotation});
  parallelBlocks(uvs.size() / 2, kBlockItems, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const double u = double{uvs[2 * i]} * scale[0];
      const double v = double{uvs[2 * i + 1]} * scale[1];
      uvs[2 * i] = static_cast<float>(cosine * u + sine * v + offset[0]);
      uvs[2 * i + 1] = static_cast<float>(cosine * v - sine * u + offset[1]);
    }
  });
}

Materials::Materials(Json root, Scene& scene)
    : scene_(scene),
      materials_(root["materials"].items()),
      textures_(root["textures"].items()),
      images_(root["images"].items()),
      scene_indices_(materials_.size() + 1, MB_NONE) {}

std::string Materials::imageOf(Json texture) const {
  Json source = texture["source"];
  // Textures in WebP, AVIF, KTX and DDS name their image in an extension.
  for (const auto& [name, extension] : texture["extensions"].members()) {
    if (!source) source = extension["source"];
  }
  if (!source) return "";
  const uint32_t image = source.index(images_.size());
  const std::string_view uri = images_[image]["uri"].text();
  constexpr size_t kLongestPath = 4096;
  return uri.empty() || isDataUri(uri) || uri.size() > kLongestPath ? fmt::format("#{}", image)
                                                                    : std::string(uri);
}

/// Core and extensions alike name each reference to a texture `...Texture`.
void Materials::addTextures(Json holder, Material& material) const {
  constexpr std::string_view kSuffix = "Texture";
  for (const auto& [key, info] : holder.members()) {
    if (!key.ends_with(kSuffix) || !info["index"]) continue;
    Texture texture;
    texture.slot =
        key == "diffuseTexture" ? "baseColor" : key.substr(0, key.size() - kSuffix.size());
    if (texture.slot == "baseColor")
      std::erase_if(material.textures, [](const Texture& old) { return old.slot == "baseColor"; });
    texture.uri = imageOf(textures_[info["index"].index(textures_.size())]);
    const Json transform = info["extensions"]["KHR_texture_transform"];
    if (const Json set = transform["texCoord"] ? transform["texCoord"] : info["texCoord"])
      texture.uv_set = set.index(kMaxAttributes);
    transform["offset"].readNumbers(texture.offset);
    transform["scale"].readNumbers(texture.scale);
    texture.rotation = static_cast<float>(transform["rotation"].number(0));
    material.textures.push_back(std::move(texture));
  }
}

Material Materials::read(Json json) const {
  const auto factor = [](Json value, double fallback) {
    return static_cast<float>(value.number(fallback));
  };
  Material material;
  material.name = json ? json["name"].name() : kDefaultMaterial;
  const Json pbr = json["pbrMetallicRoughness"];
  pbr["baseColorFactor"].readNumbers(material.base_color);
  material.metallic = factor(pbr["metallicFactor"], 1);
  material.roughness = factor(pbr["roughnessFactor"], 1);
  json["emissiveFactor"].readNumbers(material.emissive);
  const std::string_view mode = json["alphaMode"].text();
  material.alpha_mode = mode == "MASK"    ? MB_ALPHA_MASK
                        : mode == "BLEND" ? MB_ALPHA_BLEND
                                          : MB_ALPHA_OPAQUE;
  material.alpha_cutoff = factor(json["alphaCutoff"], 0.5);
  material.double_sided = json["doubleSided"].isTrue();
  addTextures(pbr, material);
  addTextures(json, material);

  const Json extensions = json["extensions"];
  // A material that has both of glTF's models is read by the one that a pack has.
  constexpr std::string_view kGlossy = "KHR_materials_pbrSpecularGlossiness";
  const Json glossy = pbr.members().empty() ? extensions[kGlossy] : Json();
  for (const auto& [name, extension] : extensions.members()) {
    if (extension.isObject() && (glossy || name != kGlossy)) addTextures(extension, material);
  }
  const float strength =
      factor(extensions["KHR_materials_emissive_strength"]["emissiveStrength"], 1);
  for (float& channel : material.emissive) channel = std::clamp(channel * strength, -1e30F, 1e30F);
  if (glossy) readGlossyFactors(glossy, material);
  return material;
}

uint32_t Materials::use(Json index) {
  const size_t number = index ? index.index(materials_.size()) : materials_.size();
  if (scene_indices_[number] == MB_NONE) {
    const Json json = index ? materials_[number] : Json();
    Material material = within([&] { return label("material", json["name"].name(), number); },
                               [&] { return read(json); });
    transforms_.push_back(takeSharedTransforms(material.textures));
    scene_indices_[number] = static_cast<uint32_t>(scene_.materials.size());
    scene_.materials.push_back(std::move(material));
  }
  return scene_indices_[number];
}

}  // namespace meshbake::import::gltf
