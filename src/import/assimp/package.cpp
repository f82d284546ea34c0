#include "import/assimp/package.hpp"

#include <simdutf.h>

#include <glm/vec4.hpp>

#include "import/assimp/xml.hpp"
#include "import/assimp/zip.hpp"
#include "import/limits.hpp"
#include "import/text.hpp"

namespace meshbake::import::assimp {
namespace {

/// The UTF-8 of a reference such as "&#233" or "&#xE9", or nothing.
std::string characterOf(std::string_view reference) {
  const bool is_hex = reference.starts_with("&#x");
  const char32_t code =
      parseInteger<uint32_t>(reference.substr(is_hex ? 3 : 2), is_hex ? 16 : 10).value_or(0);
  std::array<char, 4> bytes = {};
  return {bytes.data(), code == 0 ? 0 : simdutf::convert_utf32_to_utf8(&code, 1, bytes.data())};
}

/// An attribute's value as the user typed it.
std::string textOf(std::string_view value) {
  std::string text;
  for (;;) {
    const size_t begin = value.find("&#");
    const size_t end = value.find(';', begin);
    text +=
        unescape(value.substr(0, end != std::string_view::npos ? begin : end),
                 {{"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&apos;", '\''}});
    if (end == std::string_view::npos) return text;
    text += characterOf(value.substr(begin, end - begin));
    value.remove_prefix(end + 1);
  }
}

double metresPer3mfUnit(std::string_view unit) {
  static constexpr auto kUnits =
      std::to_array<std::pair<std::string_view, double>>({{"", 1e-3},
                                                          {"micron", 1e-6},
                                                          {"millimeter", 1e-3},
                                                          {"centimeter", 1e-2},
                                                          {"inch", 0.0254},
                                                          {"foot", 0.3048},
                                                          {"meter", 1}});
  const auto found = std::ranges::find(kUnits, unit, &std::pair<std::string_view, double>::first);
  if (found == kUnits.end()) refuse("{} is not a 3MF unit; export the model again", quote(unit));
  return found->second;
}

/// From "#RRGGBB" or "#RRGGBBAA".
glm::vec4 parseHexColor(std::string_view text) {
  glm::vec4 color(1);
  for (size_t i = 0; i < 4 && 2 * i + 3 <= text.size(); ++i)
    color[static_cast<int>(i)] =
        static_cast<float>(parseInteger<uint8_t>(text.substr(2 * i + 1, 2), 16).value_or(255)) /
        255;
  return color;
}

/// Assimp takes twelve numbers, wherever that leads.
void checkTransform(std::string_view attributes) {
  std::string_view rest = attributeOf(attributes, "transform");
  if (rest.empty() && attributes.find("transform=") == std::string_view::npos) return;
  size_t count = 0;
  while (!takeWord(rest).empty()) ++count;
  if (count < 12) refuse("a transform has {} of 12 numbers; export the model again", count);
}

class Surveyor {
 public:
  Package package;
  std::set<std::string> left_out;

  void visit(std::string_view name, std::string_view attributes) {
    const auto get = [&](std::string_view key) { return attributeOf(attributes, key); };
    const auto number = [&](std::string_view key) {
      return static_cast<float>(parseNumber(get(key)).value_or(0));
    };
    if (name == "vertex") {
      ++vertex_count_;
      return;
    }
    if (name == "triangle") return addTriangle(attributes);
    if (name == "model") package.metres = metresPer3mfUnit(get("unit"));
    if (name == "beamlattice") left_out.emplace("beam lattices");
    if ((name == "component" || name == "item") && !get("path").empty())
      refuse(
          "its objects lie in several parts, as in a slicer's project; export it as plain 3MF or "
          "STL");
    if (name == "component" || name == "item") checkTransform(attributes);
    if (name == "basematerials" || name == "colorgroup" || name == "texture2dgroup") {
      if (groups_.contains(get("id")))
        refuse("two of its property groups have one id; export the model again");
      group_ = &groups_[get("id")];
      *group_ = {name, get("texid"), {}};
    }
    // Assimp would leave it out, and count the others differently.
    if (name == "color" && get("color").empty())
      refuse("a colour has no value; export the model again");
    if (group_ != nullptr && (name == "base" || name == "color"))
      group_->values.push_back(parseHexColor(get(name == "base" ? "displaycolor" : "color")));
    if (group_ != nullptr && name == "tex2coord")
      group_->values.emplace_back(number("u"), 1 - number("v"), 0, 0);
    if (name == "object") {
      finishObject();
      vertex_count_ = 0;
      object_ = &package.objects[std::string(get("id"))];
      object_->name = textOf(shortName(get("name")));
      default_ = {get("pid"), get("pindex")};
      if (!default_[1].empty()) lookOf(default_[0], default_[1]);
    }
  }

  void finishObject() {
    const std::vector<Look> corners = std::exchange(corners_, {});
    if (object_ == nullptr || corners.empty()) return;
    std::set<std::string_view> textures;
    bool has_colors = false;
    for (const auto& [group, index] : corners) {
      if (group != nullptr && group->isTexture()) textures.insert(group->texture);
      has_colors = has_colors || (group != nullptr && !group->isTexture());
    }
    if (textures.size() > 1) left_out.emplace("an object's further textures");
    const bool is_one_material = corners[0].first != nullptr &&
                                 corners[0].first->kind == "basematerials" &&
                                 std::ranges::count(corners, corners[0]) == std::ssize(corners);
    object_->has_material = is_one_material || !textures.empty();
    for (const auto& [group, index] : corners) {
      const bool is_uv = group != nullptr && group->isTexture();
      const glm::vec4 value =
          group != nullptr && index < group->values.size() ? group->values[index] : glm::vec4(1);
      const glm::vec4 color = is_uv ? glm::vec4(1) : value;
      if (has_colors && !is_one_material)
        object_->colors.insert(object_->colors.end(), {color.r, color.g, color.b, color.a});
      if (!textures.empty())
        object_->uvs.insert(object_->uvs.end(), {is_uv ? value.x : 0, is_uv ? value.y : 0});
    }
  }

 private:
  /// A list of colours or UVs.
  struct Group {
    std::string_view kind, texture;
    std::vector<glm::vec4> values;

    [[nodiscard]] bool isTexture() const { return kind == "texture2dgroup"; }
  };
  using Look = std::pair<const Group*, uint32_t>;

  /// A corner with no index takes the first corner's, and that the object's.
  void addTriangle(std::string_view attributes) {
    const auto get = [&](std::string_view key, std::string_view fallback) {
      const std::string_view value = attributeOf(attributes, key);
      return value.empty() ? fallback : value;
    };
    // Assimp would write past its arrays.
    for (const std::string_view key : {"v1", "v2", "v3"}) {
      const double vertex = parseNumber(trim(get(key, ""))).value_or(-1);
      if (!(vertex >= 0 && vertex < static_cast<double>(vertex_count_)))
        refuse("a triangle's vertex is out of range; export the model again");
    }
    const std::string_view id = get("pid", default_[0]);
    if (!id.empty() && !groups_.contains(id)) left_out.emplace("mixed and layered materials");
    const std::string_view first = get("p1", default_[1]);
    for (const std::string_view text : {first, get("p2", first), get("p3", first)})
      corners_.push_back(lookOf(id, text));
  }

  /// Refuses an index past its group, where Assimp would read on.
  Look lookOf(std::string_view id, std::string_view text) {
    const auto group = groups_.find(id);
    const uint32_t index = text.empty() ? 0 : parseInteger<uint32_t>(trim(text)).value_or(MB_NONE);
    if (group == groups_.end()) return {nullptr, index};
    if (index >= group->second.values.size())
      refuse("a colour or UV is out of range; export the model again");
    return {&group->second, index};
  }

  std::map<std::string_view, Group> groups_;
  Group* group_ = nullptr;
  PackageObject* object_ = nullptr;
  std::array<std::string_view, 2> default_;  ///< The object's group and index.
  size_t vertex_count_ = 0;                  ///< Of the object.
  std::vector<Look> corners_;
};

}  // namespace

Package surveyPackage(Context& context, std::string_view archive) {
  std::string part;
  forEachTag(readZipEntry(context, archive, "_rels/.rels"), [&](auto name, auto attributes) {
    if (name == "Relationship" && attributeOf(attributes, "Type").ends_with("/3dmodel"))
      part = attributeOf(attributes, "Target");
  });
  return surveyModel(context, readZipEntry(context, archive, part));
}

Package surveyModel(Context& context, std::string_view xml) {
  Surveyor surveyor;
  forEachTag(xml, [&](auto name, auto attributes) { surveyor.visit(name, attributes); });
  surveyor.finishObject();
  if (surveyor.package.metres == 0)
    refuse("not a 3MF file: it holds no model; export or download it again");
  std::ranges::copy(surveyor.left_out, std::back_inserter(context.model.left_out));
  return std::move(surveyor.package);
}

}  // namespace meshbake::import::assimp
