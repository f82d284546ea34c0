#include "import/fbx/materials.hpp"

#include <algorithm>
#include <numbers>

#include "import/fbx/properties.hpp"
#include "import/limits.hpp"
#include "import/materials.hpp"
#include "import/text.hpp"
#include "import/textures.hpp"

namespace meshbake::import::fbx {
namespace {

/// "Maya|TEX_color_map" and "3dsMax|Parameters|base_color_map" become "color" and "basecolor".
std::string plainName(std::string_view property) {
  std::string name = lowerCase(property.substr(property.rfind('|') + 1));
  if (name.starts_with("tex_")) name.erase(0, 4);
  if (name.ends_with("_map")) name.resize(name.size() - 4);
  std::erase(name, '_');
  return name;
}

std::string_view slotOf(std::string_view property) {
  static constexpr auto kSlots = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"diffusecolor", "baseColor"},
       {"basecolor", "baseColor"},
       {"color", "baseColor"},
       {"normalmap", "normal"},
       {"normal", "normal"},
       {"normalcamera", "normal"},
       {"norm", "normal"},
       {"bump", "bump"},
       {"emissivecolor", "emissive"},
       {"emissioncolor", "emissive"},
       {"emitcolor", "emissive"},
       {"emissive", "emissive"},
       {"transparentcolor", "opacity"},
       {"transparencyfactor", "opacity"},
       {"opacity", "opacity"},
       {"specularcolor", "specular"},
       {"ambientcolor", "ambient"},
       {"shininessexponent", "shininess"},
       {"roughness", "roughness"},
       {"specularroughness", "roughness"},
       {"metallic", "metallic"},
       {"metalness", "metallic"},
       {"ao", "occlusion"},
       {"displacementcolor", "displacement"}});
  const std::string name = plainName(property);
  const auto found =
      std::ranges::find_if(kSlots, [&](const auto& entry) { return entry.first == name; });
  return found == kSlots.end() ? shortName(property) : found->second;
}

float finite(double value) {
  return std::abs(value) < 1e30 ? static_cast<float>(value) : 0;
}

float fraction(double value) {
  return std::clamp(finite(value), 0.0F, 1.0F);
}

void storeColor(const glm::dvec3& color, std::span<float> out) {
  for (int i = 0; i < 3; ++i) out[static_cast<size_t>(i)] = finite(color[i]);
}

void addTexture(Context& context, EmbeddedImages& images, const Object& object,
                std::string_view slot, std::span<const std::string_view> uv_names,
                Material& material) {
  const std::string_view full_path = shortName((*object.record)["FileName"].text());
  std::string_view path = shortName((*object.record)["RelativeFilename"].text());
  if (path.empty()) path = full_path;
  const uint32_t image = images.use(object);
  if (path.empty() && image == MB_NONE) return;
  if (!full_path.empty()) context.other_texture_paths.try_emplace(std::string(path), full_path);
  const glm::dvec3 offset = object.vector("Translation", 0);
  const glm::dvec3 scale = object.vector("Scaling", 1);
  Texture texture = textureWithVUp(slot, path, {finite(offset.x), finite(offset.y)},
                                   {finite(scale.x), finite(scale.y)},
                                   finite(object.vector("Rotation", 0).z * std::numbers::pi / 180));
  const auto set = std::ranges::find(uv_names, object.property("UVSet").text(Object::kFirstValue));
  if (set != uv_names.end()) texture.uv_set = static_cast<uint32_t>(set - uv_names.begin());
  const auto wrap = [&](const char* key) {
    return object.number(key, 0) == 0 ? MB_WRAP_REPEAT : MB_WRAP_CLAMP;
  };
  texture.sampler = {wrap("WrapModeU"), wrap("WrapModeV")};
  if (image != MB_NONE) useEmbeddedImage(texture, image);
  material.textures.push_back(std::move(texture));
}

/// The physically based materials of Maya and 3ds Max keep their factors under their own names.
void readVendorFactors(Context& context, const Object& object, Material& material) {
  for (const Record& entry : (*object.record)["Properties70"].children()) {
    const std::string_view key = entry.text();
    if (key.find('|') == std::string_view::npos || key.ends_with("_map") ||
        entry.values.size() <= Object::kFirstValue)
      continue;
    const std::string name = plainName(key);
    const auto value = [&](size_t i) { return entry.number(Object::kFirstValue + i); };
    if (name == "basecolor") {
      storeColor({value(0), value(1), value(2)}, material.base_color);
    } else if (name == "metallic" || name == "metalness") {
      material.metallic = fraction(value(0));
    } else if (name == "roughness" || name == "specularroughness") {
      material.roughness = fraction(value(0));
    } else {
      context.leaveOut("further parameters of Maya's and 3ds Max's materials");
    }
  }
}

}  // namespace

Material readMaterial(Context& context, const Document& document, EmbeddedImages& images,
                      const Object& object, std::span<const std::string_view> uv_names) {
  Material material;
  material.name = object.name();
  material.source = object.number_in_type;
  material.extras = userProperties(object);
  storeColor(object.vector("DiffuseColor", 0.8) * object.number("DiffuseFactor", 1),
             material.base_color);
  storeColor(object.vector("EmissiveColor", 0) * object.number("EmissiveFactor", 1),
             material.emissive);
  const glm::dvec3 clear =
      object.vector("TransparentColor", 0) * object.number("TransparencyFactor", 0);
  material.base_color[3] =
      fraction(object.number("Opacity", 1 - (clear.x + clear.y + clear.z) / 3));

  const auto leave_out = [&](const char* color, const char* factor, std::string_view kind) {
    if (object.vector(color, 0) * object.number(factor, 1) != glm::dvec3(0)) context.leaveOut(kind);
  };
  leave_out("AmbientColor", "AmbientFactor", "ambient colours");
  const bool is_shiny = lowerCase((*object.record)["ShadingModel"].text()) != "lambert";
  if (is_shiny) leave_out("SpecularColor", "SpecularFactor", "specular colours");

  const float shininess = finite(object.number("ShininessExponent", object.number("Shininess", 0)));
  if (document.root()["FBXHeaderExtension"]["Creator"].text().starts_with("Blender")) {
    // Blender stores its own two factors in Phong's places.
    material.roughness = fraction(1 - std::sqrt(std::max(shininess, 0.0F)) / 10);
    material.metallic = fraction(object.number("ReflectionFactor", 0));
  } else if (is_shiny) {
    leave_out("ReflectionColor", "ReflectionFactor", "reflection colours");
    material.roughness = roughnessOfShininess(shininess);
  }
  readVendorFactors(context, object, material);

  for (const auto& [source, property] : object.sources) {
    if (source->type() == "Texture")
      addTexture(context, images, *source, slotOf(property), uv_names, material);
    if (source->type() != "LayeredTexture") continue;
    for (const Object* layer : source->sourcesOf("Texture"))
      addTexture(context, images, *layer, slotOf(property), uv_names, material);
  }
  // Exporters write 0 where they do not use it.
  const float bump = finite(object.number("BumpFactor", 1));
  for (Texture& texture : material.textures) {
    if (bump != 0 && (texture.slot == "normal" || texture.slot == "bump")) texture.strength = bump;
  }
  letTexturesReplaceFactors(material, finite(object.number("EmissiveFactor", 1)));
  inferAlphaMode(material);
  return material;
}

}  // namespace meshbake::import::fbx
