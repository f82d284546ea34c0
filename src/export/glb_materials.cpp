#include "export/glb_materials.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace meshbake {
namespace {

using JsonTree = nlohmann::json;

struct ImageFormat {
  size_t offset;
  std::string_view signature, mime_type, extension;
};

constexpr std::array<ImageFormat, 5> kImageFormats = {{
    {0, "\x89PNG\r\n\x1A\n", "image/png", ""},
    {0, "\xFF\xD8\xFF", "image/jpeg", ""},
    {8, "WEBP", "image/webp", "EXT_texture_webp"},
    {0, "\xABKTX 20\xBB", "image/ktx2", "KHR_texture_basisu"},
    {4, "ftypavif", "image/avif", "EXT_texture_avif"},
}};

/// The text if it is a JSON object, else an empty one.
JsonTree parseObject(const std::string& text) {
  constexpr int kDeepest = 64;  // Writing a tree recurses, and no real one comes near this.
  const auto shallow = [](int depth, JsonTree::parse_event_t, JsonTree&) {
    return depth < kDeepest;
  };
  JsonTree value = JsonTree::parse(text, shallow, false);
  return value.is_object() ? value : JsonTree::object();
}

float toUnit(float value) {
  return std::clamp(value, 0.0F, 1.0F);
}

/// One material, as it suits one geometry.
class MaterialWriter {
 public:
  MaterialWriter(GlbMaterials& materials, GlbFile& file, const Material& material,
                 const GlbGeometry& geometry)
      : materials_(materials),
        file_(file),
        material_(material),
        geometry_(geometry),
        shown_(material.textures.size()),
        extensions_(parseObject(material.extensions)) {}

  std::string write() {
    const Material& m = material_;
    std::array<float, 4> color = {};
    std::ranges::transform(m.base_color, color.begin(), toUnit);
    const std::string pbr = coreTextures({"baseColor", "metallicRoughness"});
    std::string more = coreTextures({"normal", "occlusion", "emissive"});
    const bool has_tangent_space = geometry_.has_tangents || more.starts_with(R"(,"normal)");
    if (m.alpha_mode == MB_ALPHA_MASK)
      more += fmt::format(R"(,"alphaCutoff":{})", std::max(0.0F, m.alpha_cutoff));
    const std::array<float, 3> emissive = splitEmissive();
    mendExtensions(has_tangent_space);
    if (!extensions_.empty()) more += R"(,"extensions":)" + extensions_.dump();
    more += extrasMember();
    return fmt::format(
        R"({{"name":{},"pbrMetallicRoughness":{{"baseColorFactor":{},"metallicFactor":{},)"
        R"("roughnessFactor":{}{}}},"emissiveFactor":{},"alphaMode":{},"doubleSided":{}{}}})",
        jsonString(m.name), jsonArray(color), toUnit(m.metallic), toUnit(m.roughness), pbr,
        jsonArray(emissive), jsonAlphaMode(m), m.double_sided, more);
  }

 private:
  /// The record of the first texture that matches, or nothing if it cannot be shown.
  template <class Matches>
  std::string textureInfo(const Matches& matches) {
    const auto found = std::ranges::find_if(material_.textures, matches);
    if (found == material_.textures.end()) return "";
    const Texture& t = *found;
    const auto set = std::ranges::find(geometry_.uv_sets, t.uv_set);
    const auto index = set != geometry_.uv_sets.end() ? materials_.useTexture(t) : std::nullopt;
    if (!index) return "";
    shown_[found - material_.textures.begin()] = true;
    std::string info = fmt::format(R"({{"index":{})", *index);
    if (set != geometry_.uv_sets.begin())
      info += fmt::format(R"(,"texCoord":{})", set - geometry_.uv_sets.begin());
    if (t.strength != 1 && t.slot == "occlusion")
      info += fmt::format(R"(,"strength":{})", toUnit(t.strength));
    if (t.strength != 1 && lowerCase(t.slot).ends_with("normal"))
      info += fmt::format(R"(,"scale":{})", t.strength);
    if (const Texture plain = {};
        t.offset != plain.offset || t.scale != plain.scale || t.rotation != 0) {
      file_.use("KHR_texture_transform");
      info += fmt::format(
          R"(,"extensions":{{"KHR_texture_transform":{{"offset":{},"scale":{},"rotation":{}}}}})",
          jsonArray(t.offset), jsonArray(t.scale), t.rotation);
    }
    return info + "}";
  }

  std::string coreTextures(std::initializer_list<std::string_view> slots) {
    std::string members;
    for (const std::string_view slot : slots) {
      const std::string info = textureInfo([&](const Texture& t) { return t.slot == slot; });
      if (!info.empty()) members += fmt::format(R"(,"{}Texture":{})", slot, info);
    }
    return members;
  }

  /// Returns the factor, and leaves what is above 1 to the strength: the source's, if that serves.
  std::array<float, 3> splitEmissive() {
    constexpr const char* kName = "KHR_materials_emissive_strength";
    const float most = std::ranges::max(material_.emissive);
    const auto given = extensions_.find(kName);
    const bool is_given = given != extensions_.end() && given->contains("emissiveStrength") &&
                          given->at("emissiveStrength").is_number();
    double strength = is_given ? given->at("emissiveStrength").get<double>() : 1;
    if (most > strength * (1 + 0x1p-22)) {
      strength = most;
      extensions_[kName] = {{"emissiveStrength", most}};
    }
    std::array<float, 3> factor = {};
    for (size_t k = 0; k < 3 && strength > 0; ++k) {
      factor[k] = static_cast<float>(std::clamp(material_.emissive[k] / strength, 0.0, 1.0));
    }
    return factor;
  }

  /// Points an extension's textures at the file's, and drops those that cannot be shown.
  void mendTextures(JsonTree& holder) {
    for (auto member = holder.begin(); member != holder.end();) {
      const std::string& key = member.key();
      if (!key.ends_with("Texture") || !member->contains("index")) {
        if (member->is_object()) mendTextures(*member);
        ++member;
        continue;
      }
      const std::string info = textureInfo([&](const Texture& t) {
        return member->at("index") == t.source &&
               (key == t.slot + "Texture" || (key == "diffuseTexture" && t.slot == "baseColor"));
      });
      if (info.empty()) {
        member = holder.erase(member);
      } else {
        *member++ = parseObject(info);
      }
    }
  }

  void mendExtensions(bool has_tangent_space) {
    // These refer to parts of the source that a pack does not have.
    for (const char* name : {"KHR_xmp", "KHR_xmp_json_ld", "KHR_techniques_webgl", "MSFT_lod"}) {
      extensions_.erase(name);
    }
    if (!has_tangent_space) {
      extensions_.erase("KHR_materials_anisotropy");
      const auto coat = extensions_.find("KHR_materials_clearcoat");
      if (coat != extensions_.end() && coat->is_object()) coat->erase("clearcoatNormalTexture");
    }
    if (material_.unlit) extensions_.emplace("KHR_materials_unlit", JsonTree::object());
    for (auto extension = extensions_.begin(); extension != extensions_.end();) {
      if (!extension->is_object()) {
        extension = extensions_.erase(extension);
        continue;
      }
      mendTextures(*extension);
      useNames(extension.key(), *extension);
      ++extension;
    }
  }

  /// Declares an extension, and those inside it.
  void useNames(const std::string& name, const JsonTree& extension) {
    file_.use(name);
    const auto inner = extension.find("extensions");
    if (inner == extension.end() || !inner->is_object()) return;
    for (const auto& [key, value] : inner->items()) useNames(key, value);
  }

  [[nodiscard]] std::string extrasMember() const {
    std::vector<Texture> others;
    for (size_t i = 0; i < shown_.size(); ++i) {
      if (!shown_[i]) others.push_back(material_.textures[i]);
    }
    if (others.empty())
      return material_.extras.empty() ? "" : R"(,"extras":)" + jsonValue(material_.extras);
    JsonTree extras = parseObject(material_.extras);
    extras["textures"] = JsonTree::parse(jsonTextures(others), nullptr, false);
    return R"(,"extras":)" + extras.dump();
  }

  GlbMaterials& materials_;
  GlbFile& file_;
  const Material& material_;
  const GlbGeometry& geometry_;
  std::vector<bool> shown_;  ///< Per texture.
  JsonTree extensions_;
};

}  // namespace

size_t GlbMaterials::addOnce(std::string_view list, const std::string& record) {
  const auto [entry, added] = known_.try_emplace({list, record});
  if (added) entry->second = file_.list(list).add("{}", record);
  return entry->second;
}

std::optional<GlbMaterials::Image> GlbMaterials::addImage(const SourceImage& image) {
  Array<uint8_t> bytes = readImage(image);
  const auto format = std::ranges::find_if(kImageFormats, [&](const ImageFormat& f) {
    return bytes.size() > f.offset && asText(bytes).substr(f.offset).starts_with(f.signature);
  });
  if (format == kImageFormats.end()) return std::nullopt;
  if (!format->extension.empty()) file_.require(format->extension);
  const size_t view = file_.addView(std::as_bytes(std::span(file_.keep(std::move(bytes)))));
  return Image{file_.list("images").add(R"({{"name":{},"mimeType":"{}","bufferView":{}}})",
                                        jsonString(image.name), format->mime_type, view),
               format->extension};
}

std::optional<size_t> GlbMaterials::useTexture(const Texture& texture) {
  if (texture.image >= scene_.images.size()) return std::nullopt;
  const auto [entry, added] = images_.try_emplace(texture.image);
  if (added) entry->second = addImage(scene_.images[texture.image]);
  if (!entry->second) return std::nullopt;

  const Sampler& s = texture.sampler;
  std::string sampler =
      fmt::format(R"("wrapS":{},"wrapT":{})", fmt::underlying(s.wrap_u), fmt::underlying(s.wrap_v));
  for (const auto& [key, filter] : {std::pair("mag", s.mag_filter), {"min", s.min_filter}}) {
    if (filter != MB_FILTER_ANY)
      sampler += fmt::format(R"(,"{}Filter":{})", key, fmt::underlying(filter));
  }
  std::string source = fmt::format(R"("source":{})", entry->second->index);
  if (!entry->second->extension.empty()) {
    source = fmt::format(R"("extensions":{{"{}":{{{}}}}})", entry->second->extension, source);
  }
  return addOnce("textures", fmt::format(R"({{"sampler":{},{}}})",
                                         addOnce("samplers", "{" + sampler + "}"), source));
}

size_t GlbMaterials::use(uint32_t material, const GlbGeometry& geometry) {
  const auto [entry, added] =
      variants_.try_emplace({material, geometry.uv_sets, geometry.has_tangents}, material);
  if (!added) return entry->second;
  std::string record =
      MaterialWriter(*this, file_, scene_.materials.at(material), geometry).write();
  if (records_[material].empty()) records_[material] = record;
  if (records_[material] == record) return material;
  records_.push_back(std::move(record));
  return entry->second = records_.size() - 1;
}

void GlbMaterials::finish() {
  for (uint32_t material = 0; material < records_.size(); ++material) {
    if (records_[material].empty()) use(material, {});
    file_.list("materials").add("{}", records_[material]);
  }
}

}  // namespace meshbake
