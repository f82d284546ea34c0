#include "import/gltf/materials.hpp"

#include <cmath>
#include <map>

#include "base/angles.hpp"
#include "base/names.hpp"
#include "import/gltf/uri.hpp"
#include "import/limits.hpp"
#include "import/materials.hpp"
#include "import/refusal.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::gltf {
namespace {

UvTransform transformOf(const Texture& texture) {
  return {texture.uv_set, texture.offset, texture.scale, texture.rotation};
}

/// Takes from the textures the transforms that all users of a UV set share. Tangents follow the UVs
/// as the file has them, so `for_tangents` leaves those transforms that would turn or mirror them.
std::vector<UvTransform> takeSharedTransforms(std::vector<Texture>& textures, bool for_tangents) {
  const auto none = [](uint32_t uv_set) { return UvTransform{uv_set, {0, 0}, {1, 1}, 0}; };
  std::map<uint32_t, UvTransform> shared;
  for (const Texture& texture : textures) {
    UvTransform& transform = shared.try_emplace(texture.uv_set, transformOf(texture)).first->second;
    const bool turns = texture.rotation != 0 || texture.scale[0] <= 0 || texture.scale[1] <= 0;
    if (transform != transformOf(texture) || (for_tangents && turns))
      transform = none(texture.uv_set);
  }
  std::erase_if(shared, [&](const auto& entry) { return entry.second == none(entry.first); });
  for (Texture& texture : textures) {
    if (!shared.contains(texture.uv_set)) continue;
    texture.offset = {0, 0};
    texture.scale = {1, 1};
    texture.rotation = 0;
  }
  std::vector<UvTransform> transforms;
  transforms.reserve(shared.size());
  for (const auto& [uv_set, transform] : shared) transforms.push_back(transform);
  return transforms;
}

/// A mode that glTF does not have counts as none.
Sampler readSampler(Json json) {
  const auto pick = [&]<class Mode>(std::string_view key, std::initializer_list<Mode> modes) {
    const Mode* found = std::ranges::find(modes, json[key].indexOrNone(MB_NONE),
                                          [](Mode mode) { return static_cast<uint32_t>(mode); });
    return found != modes.end() ? *found : *modes.begin();
  };
  const auto wraps = {MB_WRAP_REPEAT, MB_WRAP_CLAMP, MB_WRAP_MIRROR};
  const auto magnifiers = {MB_FILTER_ANY, MB_FILTER_NEAREST, MB_FILTER_LINEAR};
  const auto minifiers = {MB_FILTER_ANY,
                          MB_FILTER_NEAREST,
                          MB_FILTER_LINEAR,
                          MB_FILTER_NEAREST_MIPMAP_NEAREST,
                          MB_FILTER_LINEAR_MIPMAP_NEAREST,
                          MB_FILTER_NEAREST_MIPMAP_LINEAR,
                          MB_FILTER_LINEAR_MIPMAP_LINEAR};
  return {pick("wrapS", wraps), pick("wrapT", wraps), pick("magFilter", magnifiers),
          pick("minFilter", minifiers)};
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
  const Turn turn = turnByRadians(rotation);
  parallelBlocks(uvs.size() / 2, kBlockItems, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const double u = double{uvs[2 * i]} * scale[0];
      const double v = double{uvs[2 * i + 1]} * scale[1];
      uvs[2 * i] = static_cast<float>(turn.cosine * u + turn.sine * v + offset[0]);
      uvs[2 * i + 1] = static_cast<float>(turn.cosine * v - turn.sine * u + offset[1]);
    }
  });
}

Materials::Materials(Context& context, Json root, Buffers& buffers)
    : context_(context),
      scene_(context.model.scene),
      buffers_(buffers),
      samplers_(root["samplers"].itemsIfAny()),
      materials_(root["materials"].items()),
      textures_(root["textures"].items()),
      images_(root["images"].items()),
      scene_indices_(materials_.size() + 1, MB_NONE),
      scene_images_(images_.size(), MB_NONE) {}

/// The geometry does not need the image, so a damaged one is only out of reach.
void Materials::embed(Json json, SourceImage& image) {
  image.embedded = true;
  try {
    if (const std::string_view uri = json["uri"].text(); isDataUri(uri)) {
      image.bytes = decodeDataUri(uri);
      return;
    }
    const Bytes bytes = buffers_.view(json["bufferView"]).bytes;
    if (bytes.file != nullptr) {
      image.file = bytes.file->path();
      image.offset = bytes.offset;
      image.size = bytes.size;
      return;
    }
    context_.charge(bytes.size);
    buffers_.decompress();
    image.bytes.resize(bytes.size);
    bytes.read(0, image.bytes);
  } catch (const Refusal& refusal) {
    context_.warn("an embedded image cannot be read: {}", refusal.what());
  }
}

void Materials::useImage(uint32_t index, Texture& texture) {
  constexpr size_t kLongestPath = 4096;
  const Json json = images_[index];
  const std::string_view uri = json["uri"].text();
  const bool embedded = uri.empty() || isDataUri(uri) || uri.size() > kLongestPath;
  if (scene_images_[index] == MB_NONE) {
    scene_images_[index] = static_cast<uint32_t>(scene_.images.size());
    SourceImage& image = scene_.images.emplace_back();
    image.name = shortName(json["name"].name());
    image.mime_type = shortName(json["mimeType"].name());
    if (embedded) embed(json, image);
  }
  texture.image = scene_images_[index];
  const bool has_scheme = uri.find("://") != std::string_view::npos || uri.starts_with("file:");
  texture.uri = embedded     ? fmt::format("#{}", index)
                : has_scheme ? std::string(uri)
                             : decodePercents(uri);
  // Some exporters do not escape a percent sign that is part of the name.
  if (!embedded && texture.uri != uri) context_.other_texture_paths.try_emplace(texture.uri, uri);
}

Texture Materials::readTexture(std::string_view slot, Json info) {
  Texture texture;
  texture.slot = shortName(slot);
  texture.source = info["index"].index(textures_.size());
  const Json json = textures_[texture.source];
  Json source = json["source"];
  // Textures in WebP, AVIF, KTX and DDS name their image in an extension.
  for (const auto& [name, extension] : json["extensions"].members()) {
    if (!source) source = extension["source"];
  }
  if (source) useImage(source.index(images_.size()), texture);
  if (const uint32_t sampler = json["sampler"].indexOrNone(samplers_.size()); sampler != MB_NONE)
    texture.sampler = readSampler(samplers_[sampler]);
  const Json transform = info["extensions"]["KHR_texture_transform"];
  if (const Json set = transform["texCoord"] ? transform["texCoord"] : info["texCoord"])
    texture.uv_set = set.index(kMaxAttributes);
  transform["offset"].readNumbers(texture.offset);
  transform["scale"].readNumbers(texture.scale);
  texture.rotation = static_cast<float>(transform["rotation"].number(0));
  texture.strength = static_cast<float>(info[info["scale"] ? "scale" : "strength"].number(1));
  context_.charge(sizeof(Texture) + texture.uri.size());
  return texture;
}

/// Core and extensions alike name each reference to a texture `...Texture`.
void Materials::addTextures(Json holder, Material& material, bool diffuse_is_base) {
  constexpr std::string_view kSuffix = "Texture";
  if (!holder.isObject()) return;
  for (const auto& [key, info] : holder.members()) {
    if (!key.ends_with(kSuffix) || !info["index"]) continue;
    std::string_view slot = key.substr(0, key.size() - kSuffix.size());
    if (diffuse_is_base && slot == "diffuse") slot = "baseColor";
    if (slot == "baseColor")
      std::erase_if(material.textures, [](const Texture& old) { return old.slot == "baseColor"; });
    material.textures.push_back(readTexture(slot, info));
  }
}

Material Materials::read(Json json) {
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
  addTextures(pbr, material, false);
  addTextures(json, material, false);

  const Json extensions = json["extensions"];
  // A material that has both of glTF's models is read by the one that a pack has.
  constexpr std::string_view kGlossy = "KHR_materials_pbrSpecularGlossiness";
  const Json glossy = pbr.members().empty() ? extensions[kGlossy] : Json();
  for (const auto& [name, extension] : extensions.members()) {
    addTextures(extension, material, glossy || name != kGlossy);
  }
  material.unlit = static_cast<bool>(extensions["KHR_materials_unlit"]);
  if (!extensions.members().empty()) material.extensions = extensions.dump();
  material.extras = json["extras"].dump();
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
    if (index) material.source = static_cast<uint32_t>(number);
    transforms_.push_back(takeSharedTransforms(
        material.textures,
        context_.options.tangents || context_.options.normals != NormalMode::kKeep));
    scene_indices_[number] = static_cast<uint32_t>(scene_.materials.size());
    scene_.materials.push_back(std::move(material));
  }
  return scene_indices_[number];
}

}  // namespace meshbake::import::gltf
