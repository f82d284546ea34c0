#include "import/obj/mtl.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "import/materials.hpp"
#include "import/text.hpp"

namespace meshbake::import::obj {
namespace {

constexpr auto kSlots =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"map_kd", "baseColor"},
                                                                  {"map_ke", "emissive"},
                                                                  {"norm", "normal"},
                                                                  {"map_kn", "normal"},
                                                                  {"map_bump", "bump"},
                                                                  {"bump", "bump"},
                                                                  {"map_ka", "ambient"},
                                                                  {"map_ks", "specular"},
                                                                  {"map_ns", "shininess"},
                                                                  {"map_d", "opacity"},
                                                                  {"map_pr", "roughness"},
                                                                  {"map_pm", "metallic"},
                                                                  {"map_ps", "sheen"},
                                                                  {"disp", "displacement"},
                                                                  {"decal", "decal"},
                                                                  {"refl", "reflection"},
                                                                  {"map_refl", "reflection"}});

/// Takes up to `values.size()` finite numbers off the front of `text`, and returns how many.
size_t takeNumbers(std::string_view& text, std::span<float> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    std::string_view rest = text;
    const std::optional<double> number = parseNumber(takeWord(rest));
    if (!number || !(std::abs(*number) < 1e30)) return i;
    values[i] = static_cast<float>(*number);
    text = rest;
  }
  return values.size();
}

void readColor(std::string_view text, std::span<float> color) {
  if (takeNumbers(text, color.first(3)) == 1) color[1] = color[2] = color[0];
}

/// Options, then a file name that may hold spaces.
Texture readTexture(std::string_view slot, std::string_view text) {
  static constexpr auto kOneWordOptions = std::to_array<std::string_view>(
      {"-blendu", "-blendv", "-boost", "-cc", "-imfchan", "-texres", "-type", "-colorspace"});
  std::array<float, 3> offset = {0, 0, 0};
  std::array<float, 3> scale = {1, 1, 1};
  std::array<float, 3> unused = {};
  float strength = 1;
  MbWrap wrap = MB_WRAP_REPEAT;
  for (std::string_view rest = text;; text = rest) {
    const std::string_view option = takeWord(rest);
    if (option == "-o" || option == "-s" || option == "-t" || option == "-mm") {
      takeNumbers(rest, option == "-o" ? offset : option == "-s" ? scale : unused);
    } else if (option == "-bm") {
      takeNumbers(rest, {&strength, 1});
    } else if (option == "-clamp") {
      wrap = takeWord(rest) == "on" ? MB_WRAP_CLAMP : MB_WRAP_REPEAT;
    } else if (std::ranges::find(kOneWordOptions, option) != kOneWordOptions.end()) {
      takeWord(rest);
    } else {
      break;
    }
  }
  text = trim(text);
  if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"'))
    text = text.substr(1, text.size() - 2);
  Texture texture = textureWithVUp(slot, text, {offset[0], offset[1]}, {scale[0], scale[1]});
  texture.sampler = {wrap, wrap};
  texture.strength = strength;
  return texture;
}

/// The format multiplies a map by its colour, but Maya writes black wherever there is a map.
void liftBlackTints(Material& material) {
  for (const Texture& texture : material.textures) {
    if (texture.slot != "baseColor" && texture.slot != "emissive") continue;
    const std::span color(
        texture.slot == "emissive" ? material.emissive.data() : material.base_color.data(), 3);
    if (std::ranges::max(color) == 0) std::ranges::fill(color, 1.0F);
  }
}

/// Keeps a statement of numbers that the scene has no field for, such as `Ks`, in the extras.
void keepStatement(std::string_view keyword, std::string_view text, Material& material) {
  static constexpr auto kKept = std::to_array<std::string_view>(
      {"Ka", "Ks", "Tf", "Ni", "illum", "sharpness", "Ps", "Pc", "Pcr", "aniso", "anisor"});
  const auto name = std::ranges::find(kKept, keyword, lowerCase);
  std::array<float, 3> numbers = {};
  const std::span given(numbers.data(), takeNumbers(text, numbers));
  if (name == kKept.end() || given.empty()) return;
  const std::string key = fmt::format("\"{}\":", *name);
  std::string& json = material.extras;
  if (json.find(key) != std::string::npos) return;
  const std::string value = fmt::to_string(fmt::join(given, ","));
  json = fmt::format("{}{}{}}}", json.empty() ? "{" : json.substr(0, json.size() - 1) + ",", key,
                     given.size() > 1 ? "[" + value + "]" : value);
}

/// Statements that the format lets override others, whatever their order.
struct Given {
  bool dissolve = false;
  bool roughness = false;
};

void readStatement(const std::string& keyword, std::string_view text, Material& material,
                   Given& given) {
  const auto slot =
      std::ranges::find(kSlots, keyword, [](const auto& entry) { return entry.first; });
  float value = 0;
  if (slot != kSlots.end()) {
    Texture texture = readTexture(slot->second, text);
    std::erase_if(material.textures, [&](const Texture& old) { return old.slot == texture.slot; });
    if (!texture.uri.empty()) material.textures.push_back(std::move(texture));
  } else if (keyword == "kd") {
    readColor(text, material.base_color);
  } else if (keyword == "ke") {
    readColor(text, material.emissive);
  } else if (takeNumbers(text, {&value, 1}) == 1) {
    const float fraction = std::clamp(value, 0.0F, 1.0F);
    if (keyword == "d") material.base_color[3] = fraction;
    if (keyword == "tr" && !given.dissolve) material.base_color[3] = 1 - fraction;
    if (keyword == "pm") material.metallic = fraction;
    if (keyword == "pr") material.roughness = fraction;
    if (keyword == "ns" && !given.roughness) material.roughness = roughnessOfShininess(value);
    given.dissolve = given.dissolve || keyword == "d";
    given.roughness = given.roughness || keyword == "pr";
  }
}

/// The files that one mtllib statement names: one with spaces in its name, or several.
std::vector<std::string_view> libraryNames(Context& context, std::string_view text) {
  if (text.size() >= 2 && text.starts_with('"') && text.find('"', 1) == text.size() - 1) {
    return {text.substr(1, text.size() - 2)};
  }
  std::vector<std::string_view> names;
  size_t begin = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view word = takeWord(rest);
    if (!rest.empty() && !lowerCase(word).ends_with(".mtl")) continue;
    const size_t end = text.size() - rest.size();
    names.push_back(trim(text.substr(begin, end - begin)));
    begin = end;
  }
  constexpr size_t kLongestName = 255;
  if (names.size() > 1 && text.size() <= kLongestName && isPresent(context.locate(text)))
    return {text};
  return names;
}

/// A map's path begins at its library's folder, though some tools begin it at the model's.
void startAtLibrary(Context& context, std::string_view library, std::string& path) {
  const std::string_view folder = library.substr(0, library.size() - lastName(library).size());
  const bool is_rooted = path.find_first_of("/\\") == 0 || path.find(':') != std::string::npos;
  if (is_rooted || folder.empty() || folder == "./") return;
  const std::string written = std::exchange(path, std::string(folder) + path);
  context.other_texture_paths.try_emplace(path, written);
}

/// Returns false, with a warning, if the library is not there to be read.
bool readLibrary(Context& context, std::string_view name, const std::filesystem::path& path,
                 std::map<std::string, Material>& materials) {
  try {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) refuse("not found");
    const Array<uint8_t> bytes = readFile(path);
    refusePlaceholder(asText(bytes));
    refuseWideText(asText(bytes));
    for (Material& material : parseMtl(asText(bytes))) {
      const std::string key = material.name;
      material.source = static_cast<uint32_t>(materials.size());
      for (Texture& texture : material.textures) startAtLibrary(context, name, texture.uri);
      materials.try_emplace(key, std::move(material));
    }
    return true;
  } catch (const Refusal& refusal) {
    context.warn("material library {}: {}; its materials keep only their names", quote(name),
                 refusal.what());
    return false;
  }
}

}  // namespace

std::vector<Material> parseMtl(std::string_view text) {
  text = withoutUtf8Mark(text);
  std::vector<Material> materials;
  Given given;
  while (!text.empty()) {
    std::string_view line = withoutComment(takeLine(text));
    const std::string keyword = lowerCase(takeWord(line));
    if (keyword == "newmtl") {
      materials.emplace_back().name = trim(line);
      given = {};
    } else if (!materials.empty()) {
      readStatement(keyword, line, materials.back(), given);
      keepStatement(keyword, line, materials.back());
    }
  }
  for (Material& material : materials) {
    liftBlackTints(material);
    inferAlphaMode(material);
  }
  return materials;
}

void loadMaterials(Context& context, const std::vector<std::string>& libraries) {
  std::map<std::string, Material> defined;
  std::set<std::string_view> seen;
  std::set<std::filesystem::path> read;
  bool complete = !libraries.empty();
  for (const std::string& statement : libraries) {
    if (!seen.insert(statement).second) continue;
    for (const std::string_view name : libraryNames(context, statement)) {
      const std::filesystem::path path = context.locate(name);
      if (read.insert(path.lexically_normal()).second && !readLibrary(context, name, path, defined))
        complete = false;
    }
  }
  std::vector<std::string_view> missing;
  for (Material& material : context.model.scene.materials) {
    if (const auto found = defined.find(material.name); found != defined.end()) {
      material = std::move(found->second);
    } else if (material.name != kDefaultMaterial) {
      material.source = static_cast<uint32_t>(defined.size() + missing.size());
      missing.emplace_back(material.name);
    }
  }
  if (complete && !missing.empty()) {
    context.warn("material {}{}: not in any material library", quote(missing[0]),
                 andMore(missing.size()));
  }
}

}  // namespace meshbake::import::obj
