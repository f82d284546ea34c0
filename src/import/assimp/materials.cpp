#include "import/materials.hpp"

#include <cstring>

#include "import/assimp/convert.hpp"
#include "import/limits.hpp"
#include "import/textures.hpp"

namespace meshbake::import::assimp {
namespace {

/// The keys are Assimp's AI_MATKEY macros. Its own getters would have to be loaded one by one.
class Properties {
 public:
  explicit Properties(const aiMaterial& material)
      : all_(material.mProperties, material.mNumProperties) {}

  [[nodiscard]] std::span<aiMaterialProperty* const> all() const { return all_; }

  /// Fills as much of `out` as the property has finite numbers for.
  void read(const char* key, unsigned type, unsigned index, std::span<float> out) const {
    const aiMaterialProperty* property = find(key, type, index);
    for (size_t i = 0;
         property != nullptr && i < std::min<size_t>(out.size(), property->mDataLength / 4); ++i) {
      int32_t bits = 0;
      std::memcpy(&bits, property->mData + 4 * i, sizeof bits);
      const bool is_whole = property->mType != aiPTI_Float && property->mDataLength == sizeof bits;
      const float value = is_whole ? static_cast<float>(bits) : std::bit_cast<float>(bits);
      if (std::isfinite(value)) out[i] = value;
    }
  }

  [[nodiscard]] float number(const char* key, unsigned type, unsigned index, float fallback) const {
    read(key, type, index, {&fallback, 1});
    return fallback;
  }

  /// Text is stored as its length, its bytes and a zero.
  [[nodiscard]] std::string_view text(const char* key, unsigned type, unsigned index) const {
    const aiMaterialProperty* property = find(key, type, index);
    return property != nullptr && property->mType == aiPTI_String
               ? property->mData + sizeof(uint32_t)
               : "";
  }

 private:
  [[nodiscard]] const aiMaterialProperty* find(std::string_view key, unsigned type,
                                               unsigned index) const {
    const auto found = std::ranges::find_if(all_, [&](const aiMaterialProperty* property) {
      return property->mKey.C_Str() == key && property->mSemantic == type &&
             property->mIndex == index;
    });
    return found == all_.end() ? nullptr : *found;
  }

  std::span<aiMaterialProperty* const> all_;
};

std::string_view slotOfType(unsigned type) {
  // By aiTextureType. COLLADA's ambient map comes as a light map.
  static constexpr auto kSlots = std::to_array<std::string_view>(
      {"other", "baseColor", "specular", "ambient", "emissive", "bump", "normal", "shininess",
       "opacity", "displacement", "ambient", "reflection"});
  return kSlots[type < kSlots.size() ? type : 0];
}

MbWrap wrapOf(float mode) {
  return mode == +aiTextureMapMode_Wrap     ? MB_WRAP_REPEAT
         : mode == +aiTextureMapMode_Mirror ? MB_WRAP_MIRROR
                                            : MB_WRAP_CLAMP;
}

Texture readTexture(const Properties& properties, unsigned type, unsigned index) {
  std::array<float, 5> transform = {0, 0, 1, 1, 0};  // An aiUVTransform.
  properties.read(AI_MATKEY_UVTRANSFORM(type, index), transform);
  Texture texture =
      textureWithVUp(slotOfType(type), properties.text(AI_MATKEY_TEXTURE(type, index)),
                     {transform[0], transform[1]}, {transform[2], transform[3]}, transform[4]);
  texture.uv_set =
      static_cast<uint32_t>(std::clamp(properties.number(AI_MATKEY_UVWSRC(type, index), 0), 0.0F,
                                       AI_MAX_NUMBER_OF_TEXTURECOORDS - 1.0F));
  texture.sampler.wrap_u = wrapOf(properties.number(AI_MATKEY_MAPPINGMODE_U(type, index), 0));
  texture.sampler.wrap_v = wrapOf(properties.number(AI_MATKEY_MAPPINGMODE_V(type, index), 0));
  return texture;
}

Material readFactors(const Properties& properties) {
  Material material;
  material.name = shortName(properties.text(AI_MATKEY_NAME));
  properties.read(AI_MATKEY_COLOR_DIFFUSE, material.base_color);
  properties.read(AI_MATKEY_COLOR_EMISSIVE, material.emissive);
  material.base_color[3] =
      std::clamp(material.base_color[3] * properties.number(AI_MATKEY_OPACITY, 1), 0.0F, 1.0F);
  material.roughness = roughnessOfShininess(properties.number(AI_MATKEY_SHININESS, 0));
  material.double_sided = properties.number(AI_MATKEY_TWOSIDED, 0) != 0;
  material.unlit = properties.number(AI_MATKEY_SHADING_MODEL, 0) == +aiShadingMode_NoShading;
  return material;
}

void leaveOutOtherFactors(Context& context, const Properties& properties) {
  // `absent` is what Assimp gives a COLLADA effect that has no such colour.
  const auto has = [&](const char* key, unsigned type, unsigned index, float absent) {
    std::array<float, 3> color = {};
    properties.read(key, type, index, color);
    return std::ranges::count(color, 0.0F) < 3 && std::ranges::count(color, absent) < 3;
  };
  if (has(AI_MATKEY_COLOR_AMBIENT, 0.1F)) context.leaveOut("ambient colours");
  if (has(AI_MATKEY_COLOR_SPECULAR, 0.4F)) context.leaveOut("specular colours");
  if (has(AI_MATKEY_COLOR_REFLECTIVE, 0)) context.leaveOut("reflection colours");
  if (properties.number(AI_MATKEY_REFRACTI, 1) != 1) context.leaveOut("indices of refraction");
}

/// Whether Assimp made it up, for faces that have none.
bool isMadeUp(const Material& material) {
  return material.name.empty() || material.name == AI_DEFAULT_MATERIAL_NAME ||
         material.name == "%%%DEFAULT";
}

}  // namespace

uint32_t MaterialConverter::use(uint32_t index) {
  const auto [entry, added] =
      materials_.try_emplace(index, static_cast<uint32_t>(scene_.materials.size()));
  if (!added) return entry->second;
  Material& material = scene_.materials.emplace_back(defaultMaterial());
  if (index >= source_.mNumMaterials) return entry->second;
  const Properties properties(*source_.mMaterials[index]);
  if (Material given = readFactors(properties); !isMadeUp(given)) {
    material = std::move(given);
    material.source = index;
    leaveOutOtherFactors(context_, properties);
  }
  for (const aiMaterialProperty* property : properties.all()) {
    if (std::string_view(property->mKey.C_Str()) != _AI_MATKEY_TEXTURE_BASE) continue;
    Texture texture = readTexture(properties, property->mSemantic, property->mIndex);
    if (texture.uri.empty()) continue;
    if (const uint32_t image = embeddedImage(texture.uri); image != MB_NONE)
      useEmbeddedImage(texture, image);
    material.textures.push_back(std::move(texture));
  }
  letTexturesReplaceFactors(material);
  inferAlphaMode(material);
  return entry->second;
}

uint32_t MaterialConverter::embeddedImage(std::string_view path) {
  // Assimp refers to one by its name, or by a star and its name or index.
  if (path.starts_with('*')) path.remove_prefix(1);
  for (uint32_t i = 0; i < source_.mNumTextures; ++i) {
    const aiTexture& texture = *source_.mTextures[i];
    const bool is_file = texture.mHeight == 0 && texture.pcData != nullptr;
    if (!is_file ||
        (path != std::to_string(i) && lastName(path) != lastName(texture.mFilename.C_Str())))
      continue;
    if (!images_.contains(i)) {
      const auto* bytes = reinterpret_cast<const uint8_t*>(texture.pcData);
      images_[i] =
          addEmbeddedImage(scene_, {.name = std::string(lastName(texture.mFilename.C_Str())),
                                    .bytes = {bytes, bytes + texture.mWidth}});
    }
    return images_[i];
  }
  return MB_NONE;
}

}  // namespace meshbake::import::assimp
