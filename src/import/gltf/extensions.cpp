#include "import/gltf/extensions.hpp"

#include <algorithm>
#include <set>

#include "import/text.hpp"

namespace meshbake::import::gltf {
namespace {

/// Those that we read, or whose content is counted where it is left out.
constexpr auto kRead = std::to_array<std::string_view>(
    {"KHR_mesh_quantization", "KHR_meshopt_compression", "EXT_meshopt_compression",
     "KHR_draco_mesh_compression", "EXT_mesh_gpu_instancing", "KHR_node_visibility", "MSFT_lod",
     "KHR_lights_punctual", "KHR_animation_pointer", "KHR_texture_transform", "KHR_texture_basisu",
     "EXT_texture_webp", "EXT_texture_avif", "MSFT_texture_dds"});

bool isRead(std::string_view name) {
  return std::ranges::find(kRead, name) != kRead.end();
}

/// Whether geometry comes out right: we read the extension, or it is about something else.
bool isSafeToRequire(std::string_view name) {
  static constexpr auto kOtherTopics = std::to_array<std::string_view>(
      {"_materials_", "_texture_", "_lights_", "_audio", "_packing_", "_animation_", "_metadata",
       "_features", "_physics_", "_implicit_shapes", "_interactivity", "_selectability",
       "_hoverability", "_techniques_", "_xmp", "_primitive_outline"});
  return isRead(name) || std::ranges::any_of(kOtherTopics, [&](std::string_view topic) {
           return name.find(topic) != std::string_view::npos;
         });
}

void listExtensions(Context& context, Json root) {
  std::set<std::string_view> names;
  for (const std::string_view list : {"extensionsUsed", "extensionsRequired"}) {
    for (const Json name : root[list].itemsIfAny()) names.insert(name.name());
  }
  // A material's are carried, unless they refer to a part at the top level.
  for (const Json material : root["materials"].items()) {
    if (!material["extensions"].isObject()) continue;
    for (const auto& [name, value] : material["extensions"].members()) {
      if (!root["extensions"][name]) names.erase(name);
    }
  }
  for (const std::string_view name : names) {
    // KHR_materials_ names that no material has are variants, which are counted, or unused.
    if (name.empty() || isRead(name) || name.starts_with("KHR_materials_")) continue;
    context.model.left_out.push_back(fmt::format("extension {}", quote(name)));
  }
}

/// Those of nodes and materials are kept, and so are the names of a mesh's morph targets.
size_t countOtherExtras(Json root) {
  const auto count = [](Json holder) -> size_t {
    const Json extras = holder["extras"];
    if (!extras.isObject()) return extras ? 1 : 0;
    return extras.members().size() > (extras["targetNames"] ? 1U : 0U) ? 1 : 0;
  };
  size_t total = count(root) + count(root["asset"]);
  for (const std::string_view list : {"scenes", "meshes", "skins", "textures"}) {
    for (const Json item : root[list].itemsIfAny()) {
      total += count(item);
      for (const Json primitive : item["primitives"].itemsIfAny()) total += count(primitive);
    }
  }
  return total;
}

}  // namespace

void checkSupport(Json root) {
  const std::string_view version = root["asset"]["version"].name();
  if (!root["asset"]) refuse("not a glTF file: the JSON has no 'asset'; export the model again");
  if (version != "2" && !version.starts_with("2."))
    refuse("this is glTF version {}; export it as glTF 2.0", quote(version));
  if (const std::string_view least = root["asset"]["minVersion"].name(); least > "2.0") {
    refuse("it needs glTF version {}; export it as glTF 2.0", quote(least));
  }
  for (const Json extension : root["extensionsRequired"].items()) {
    if (!isSafeToRequire(extension.text())) {
      refuse("it requires the extension {}, which is not supported; export without it",
             quote(extension.text()));
    }
  }
}

void listLeftOut(Context& context, Json root) {
  const Scene& scene = context.model.scene;
  context.leaveOut(root["animations"].items().size(), "animation");
  context.leaveOut(root["images"].items().size(), "image");
  context.leaveOut(root["cameras"].items().size(), "camera");
  context.leaveOut(root["extensions"]["KHR_lights_punctual"]["lights"].items().size(), "light");
  context.leaveOut(root["extensions"]["KHR_materials_variants"]["variants"].items().size(),
                   "material variant");
  const auto used = std::ranges::count_if(
      scene.materials, [](const Material& material) { return material.source != MB_NONE; });
  context.leaveOut(root["materials"].items().size() - used, "unused material");
  context.leaveOut(root["skins"].items().size() - scene.skins.size(), "unused skin");
  context.leaveOut(countOtherExtras(root), "extras object");
  listExtensions(context, root);
}

}  // namespace meshbake::import::gltf
