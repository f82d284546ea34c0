#include "preview/materials.hpp"

#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "base/material.hpp"
#include "preview/texture_images.hpp"

namespace meshbake::preview {
namespace {

using shading::Map;
using Record = shading::Material;

/// Tools mark foliage and hair as blended. Above this it hides what is behind it, as it should.
constexpr float kSolidBlendAlpha = 0.97F;
/// What is left of glass that transmits all light: enough to see its shape and tint.
constexpr float kGlassAlpha = 0.25F;
/// In place of a missing map of colour or of roughness.
constexpr float kNeutralValue = 0.55F;

struct Slot {
  std::string_view name;
  Map Record::* map;
  Encoding encoding = Encoding::kLinear;
};
/// Where two fill one map, the first counts.
constexpr auto kSlots = std::to_array<Slot>({{"baseColor", &Record::color_map, Encoding::kSrgb},
                                             {"emissive", &Record::emissive_map, Encoding::kSrgb},
                                             {"metallicRoughness", &Record::metallic_map},
                                             {"metallicRoughness", &Record::roughness_map},
                                             {"metallic", &Record::metallic_map},
                                             {"roughness", &Record::roughness_map},
                                             {"normal", &Record::normal_map},
                                             {"bump", &Record::normal_map},
                                             {"occlusion", &Record::occlusion_map},
                                             {"opacity", &Record::opacity_map}});

const MbTexture* findTexture(std::span<const MbTexture> textures, std::string_view slot) {
  const auto found = std::ranges::find_if(textures, [&](auto& it) { return it.slot == slot; });
  if (found == textures.end() || *found->uri == 0) return nullptr;
  // The colour map's alpha counts already.
  const MbTexture* color = slot == "opacity" ? findTexture(textures, "baseColor") : nullptr;
  return color != nullptr && std::string_view(color->uri) == found->uri ? nullptr : &*found;
}

/// Per material, whether any mesh that has it has UVs. A bake may have left them out.
std::vector<bool> findMapped(const Pack& pack) {
  std::vector<bool> has_uv;
  for (const MbMesh& mesh : pack.meshes()) {
    has_uv.push_back(std::ranges::count(pack.attributes(mesh), MB_UV, &MbAttribute::semantic) > 0);
  }
  std::vector<bool> is_mapped(pack.materials().size());
  for (const MbInstance& instance : pack.instances()) {
    if (has_uv[instance.mesh]) is_mapped[instance.material] = true;
  }
  return is_mapped;
}

/// OBJ and FBX have one slot for heights and for normal maps, whose mean is (0.5, 0.5, 1).
bool holdsNormals(const Mipmaps& image) {
  constexpr int kBlueLead = 32;
  const Pixel mean = image.levels.back().pixels[0];
  return mean[2] > std::max(mean[0], mean[1]) + kBlueLead;
}

/// The share of light that KHR_materials_transmission lets through, if no texture varies it.
float transmissionOf(const MbMaterial& material, std::span<const MbTexture> textures) {
  if (*material.extensions == 0 || findTexture(textures, "transmission") != nullptr) return 0;
  simdjson::dom::parser parser;
  double factor = 0;
  const auto error = parser.parse(std::string(material.extensions))
                         .at_pointer("/KHR_materials_transmission/transmissionFactor")
                         .get(factor);
  return error == simdjson::SUCCESS ? static_cast<float>(std::clamp(factor, 0.0, 1.0)) : 0;
}

Record untexturedRecord(const MbMaterial& material, float transmission) {
  constexpr float kBrightest = 1e4F;  // Far into white, and far from overflow.
  const float* color = material.base_color;
  const float* glow = material.emissive;
  Record record = {
      .base_color = clamp(glm::vec4(color[0], color[1], color[2], color[3]), 0.0F, 1.0F),
      .emissive = clamp(glm::vec3(glow[0], glow[1], glow[2]), 0.0F, kBrightest),
      .flags = material.unlit != 0 ? shading::kUnlit : 0,
      .metallic = std::clamp(material.metallic, 0.0F, 1.0F),
      .roughness = std::clamp(material.roughness, 0.0F, 1.0F),
      .uv_sets = {MB_NONE, MB_NONE},
      .solid_alpha = material.alpha_cutoff};
  for (const Slot& slot : kSlots) (record.*slot.map).index = MB_NONE;
  if (material.alpha_mode == MB_ALPHA_MASK) {
    record.flags |= shading::kMasked;
  } else if (material.alpha_mode == MB_ALPHA_BLEND || transmission > 0) {
    record.flags |= shading::kBlended;
    record.base_color.a *= std::lerp(1.0F, kGlassAlpha, transmission);
    record.solid_alpha = kSolidBlendAlpha;
  }
  return record;
}

/// A texture multiplies its factor, which is mostly 1 and would leave white, glowing metal.
void makeNeutral(Record& record, Map Record::* map) {
  if (map == &Record::color_map) record.base_color *= glm::vec4(glm::vec3(kNeutralValue), 1);
  if (map == &Record::emissive_map) record.emissive = glm::vec3(0);
  if (map == &Record::metallic_map) record.metallic = 0;
  if (map == &Record::roughness_map) record.roughness *= kNeutralValue;
}

/// Sets a map's transform and UV set. Of a material's sets, a third is taken for the first.
void placeMap(Record& record, Map& map, const MbTexture& texture) {
  const float cosine = std::cos(texture.rotation);
  const float sine = std::sin(texture.rotation);
  map.u_axis = glm::vec2(cosine, -sine) * texture.scale[0];
  map.v_axis = glm::vec2(sine, cosine) * texture.scale[1];
  map.offset = {texture.offset[0], texture.offset[1]};
  const uint32_t set = texture.uv_set;
  const bool is_second = set != 0 && (record.uv_sets[1] == MB_NONE || record.uv_sets[1] == set);
  uint32_t& fetched = record.uv_sets[is_second ? 1 : 0];
  if (fetched == MB_NONE) fetched = set;
  if (is_second) map.flags |= shading::kSecondUvSet;
}

}  // namespace

Materials::Materials(const Pack& pack, const ImageSources& sources, uint32_t max_side) {
  const std::vector<bool> mapped = findMapped(pack);
  const auto is_mapped = [&](const MbMaterial& it) { return mapped[&it - pack.info().materials]; };
  TextureImages loaded;
  for (const MbMaterial& material : pack.materials() | std::views::filter(is_mapped)) {
    for (const Slot& slot : kSlots) {
      const MbTexture* texture = findTexture(pack.textures(material), slot.name);
      if (texture != nullptr) loaded[texture->uri].places[slot.encoding] = MB_NONE;
    }
  }
  images_ = loadTextureImages(loaded, sources, max_side);
  for (const auto& [uri, image] : loaded) {
    if (!image.problem.empty()) problems_.push_back(image.problem);
  }

  std::map<SampledImage, uint32_t> indices;
  for (const MbMaterial& material : pack.materials()) {
    const std::span textures = pack.textures(material);
    Record record = untexturedRecord(material, transmissionOf(material, textures));
    for (const Slot& slot : kSlots) {
      const MbTexture* texture = findTexture(textures, slot.name);
      Map& map = record.*slot.map;
      if (texture == nullptr || map.index != MB_NONE) continue;
      if (!is_mapped(material) || !loaded.at(texture->uri).problem.empty()) {
        makeNeutral(record, slot.map);
        continue;
      }
      const TextureImage& image = loaded.at(texture->uri);
      const SampledImage sampled = {image.places.at(slot.encoding), samplerOf(*texture)};
      if (slot.name == "bump" && !holdsNormals(images_[sampled.image])) continue;

      const auto [index, is_new] = indices.try_emplace(sampled, textures_.size());
      if (is_new) textures_.push_back(sampled);
      map = {.index = index->second, .flags = image.has_alpha ? shading::kOpacityInAlpha : 0};
      placeMap(record, map, *texture);
      if (slot.map == &Record::normal_map) record.normal_scale = texture->strength;
      if (slot.map == &Record::occlusion_map) record.occlusion_strength = texture->strength;
    }
    if (record.uv_sets[0] == MB_NONE) record.uv_sets[0] = 0;  // For the view of UVs.
    records_.push_back(record);
  }
}

glm::vec4 sampleTexture(const Materials& materials, glm::uint index, glm::vec2 uv, glm::vec2 per_x,
                        glm::vec2 per_y) {
  const SampledImage& texture = materials.textures()[index];
  return materials.images()[texture.image].sample(texture.sampler, uv, per_x, per_y);
}

}  // namespace meshbake::preview
