// Assimp reads PLY, once we have made sure of what it would take on trust.

#include <utility>

#include "import/assimp/assimp.hpp"
#include "import/formats.hpp"
#include "import/limits.hpp"
#include "import/text.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {
namespace {

struct PlyProperty {
  size_t count_bytes;  ///< 0 unless it is a list.
  size_t value_bytes;
  std::string_view types;  ///< All the words between `property` and the name.
  std::string_view name;   ///< As Assimp knows it.

  [[nodiscard]] bool isColor() const {
    return name == "red" || name == "green" || name == "blue" || name == "alpha";
  }
  [[nodiscard]] bool isWhole() const {
    return types.find("float") == std::string_view::npos && !types.ends_with("double");
  }
};

struct PlyElement {
  std::string_view name;
  uint64_t count = 0;
  std::vector<PlyProperty> properties = {};

  [[nodiscard]] bool has(std::string_view property) const {
    return std::ranges::count(properties, property, &PlyProperty::name) > 0;
  }
};

struct PlyHeader {
  std::string_view format;
  std::string_view texture;
  std::vector<PlyElement> elements;
  std::string_view body;
};

size_t plyTypeSize(std::string_view type) {
  if (type.ends_with("char") || type.ends_with("int8")) return 1;
  if (type.ends_with("short") || type.ends_with("int16")) return 2;
  if (type.ends_with("int") || type.ends_with("int32") || type == "float" || type == "float32")
    return 4;
  if (type == "double" || type == "float64") return 8;
  refuse("{} is not a PLY type; export the model again", quote(type));
}

uint64_t plyCount(std::string_view word) {
  const std::optional<uint64_t> count = parseInteger<uint64_t>(word);
  if (!count) refuse("{} is not a count; export the model again", quote(word));
  return *count;
}

/// Assimp's name for a vertex's property, or nothing if it has no use for it.
std::string_view knownName(std::string_view name) {
  static constexpr auto kSpellings = std::to_array<std::string_view>(
      {"x", "y", "z", "nx normal_x", "ny normal_y", "nz normal_z", "u s tx texture_u texture_s",
       "v t ty texture_v texture_t", "red r diffuse_red", "green g diffuse_green",
       "blue b diffuse_blue", "alpha diffuse_alpha"});
  for (const std::string_view spellings : kSpellings) {
    const std::vector<std::string_view> names = split(spellings, ' ');
    if (std::ranges::count(names, name) > 0) return names[0];
  }
  return "";
}

PlyHeader readPlyHeader(std::string_view text) {
  if (lowerCase(trim(takeLine(text))) != "ply")
    refuse("not a PLY file; export or download it again");
  PlyHeader header;
  for (;;) {
    if (text.empty()) refuse("there is no end_header; the file is truncated or not a PLY file");
    std::string_view line = takeLine(text);
    const std::string_view keyword = takeWord(line);
    const std::string_view first = takeWord(line);
    if (keyword == "end_header") break;
    if (keyword == "format") header.format = first;
    if (keyword == "comment" && first == "TextureFile") header.texture = trim(line);
    if (keyword == "element") header.elements.push_back({first, plyCount(trim(line))});
    if (keyword == "property" && !header.elements.empty()) {
      const size_t count_bytes = first == "list" ? plyTypeSize(takeWord(line)) : 0;
      const size_t value_bytes = plyTypeSize(first == "list" ? takeWord(line) : first);
      const std::string_view types(first.begin(), line.begin());
      const std::string_view name = takeWord(line);
      const std::string_view known = knownName(name);
      header.elements.back().properties.push_back(
          {count_bytes, value_bytes, types, known.empty() ? name : known});
    }
  }
  if (text.begin()[-1] == '\r' && text.starts_with('\n')) text.remove_prefix(1);
  header.body = text;
  return header;
}

/// Takes the values of one element after another off a file's body.
class PlyBody {
 public:
  explicit PlyBody(const PlyHeader& header)
      : rest_(header.body),
        ascii_(header.format == "ascii"),
        big_endian_(header.format == "binary_big_endian") {}

  /// As in the file but, if it is text, with exactly one line for each item.
  std::string take(const PlyElement& element) {
    if (element.count > kMaxVertices)
      refuse("more than the limit of {} vertices or faces; split the model", kMaxVertices);
    const char* begin = rest_.begin();
    for (uint64_t i = 0; i < element.count && !element.properties.empty(); ++i) {
      for (const PlyProperty& property : element.properties) {
        for (uint64_t left = property.count_bytes > 0 ? takeCount(property.count_bytes) : 1;
             left > 0; --left)
          takeValue(property.value_bytes, property.isWhole());
      }
      if (ascii_) lines_.back() = '\n';
    }
    return ascii_ ? std::exchange(lines_, {}) : std::string(begin, rest_.begin());
  }

  /// Some tools pad the file, but further values mean that a count is wrong.
  void checkEnd() {
    const size_t last = rest_.find_last_not_of(std::string_view(" \t\r\n\x1A\0", 6));
    if (ascii_ ? parseNumber(takeWord(rest_)).has_value() : last + 1 > 3) {
      refuse("it holds more than its header counts; export it again");
    }
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view takeValue(size_t bytes, bool whole) {
    const std::string_view value = ascii_ ? takeWord(rest_) : rest_.substr(0, bytes);
    if (value.size() < (ascii_ ? 1 : bytes)) refuseTruncated();
    if (ascii_) {
      addNumber(value, whole);
    } else {
      rest_.remove_prefix(bytes);
    }
    return value;
  }

  /// Any other spelling than the plainest makes Assimp misread the rest of the line.
  void addNumber(std::string_view word, bool whole) {
    const std::optional<double> number = parseNumber(word);
    if (!number || (whole && !(std::abs(*number) < 0x1p32 && *number == std::round(*number)))) {
      refuse("{} is not a {}number; export the model again", quote(word), whole ? "whole " : "");
    }
    fmt::format_to(std::back_inserter(lines_), "{} ",
                   whole                 ? *number + 0.0
                   : std::isnan(*number) ? NAN
                                         : *number);
  }

  uint64_t takeCount(size_t bytes) {
    const std::string_view value = takeValue(bytes, true);
    if (ascii_) return plyCount(value);
    uint64_t count = 0;
    for (size_t i = 0; i < bytes; ++i)
      count = count << 8 | static_cast<uint8_t>(value[big_endian_ ? i : bytes - 1 - i]);
    return count;
  }

  std::string_view rest_;
  bool ascii_;
  bool big_endian_;
  std::string lines_;
};

/// Assimp scales colours rightly only from unsigned bytes and shorts, and leaves floats alone.
std::string declare(const PlyProperty& property, std::string_view format) {
  const bool odd = property.isColor() && property.isWhole() &&
                   (!property.types.starts_with('u') || property.value_bytes > 2);
  if (odd && format != "ascii")
    refuse("colours of type {} are not supported in PLY; export them as uchar",
           quote(property.types));
  return fmt::format("property {} {}\n", odd ? "float" : property.types, property.name);
}

/// A file of the vertices and faces alone, or nothing if it lacks either. Assimp would make up
/// values that are missing, and lose its place at a blank line or an element that it does not know.
std::string cleanPly(const PlyHeader& header, std::string_view file) {
  constexpr std::array<std::string_view, 2> kKept = {"vertex", "face"};
  std::array<std::string, 2> declarations;
  std::array<std::string, 2> values;
  PlyBody body(header);
  const auto place = [&] {
    return header.format == "ascii" ? lineLabel(file, body.rest())
                                    : fmt::format("byte {}", file.size() - body.rest().size());
  };
  for (const PlyElement& element : header.elements) {
    std::string taken = within(place, [&] { return body.take(element); });
    const auto kind = static_cast<size_t>(std::ranges::find(kKept, element.name) - kKept.begin());
    if (kind == kKept.size()) continue;
    values[kind] = std::move(taken);
    declarations[kind] = fmt::format("element {} {}\n", element.name, element.count);
    for (const PlyProperty& property : element.properties)
      declarations[kind] += declare(property, header.format);
  }
  within(place, [&] { body.checkEnd(); });
  if (values[0].empty() || values[1].empty()) return "";
  return fmt::format("ply\nformat {} 1.0\n{}{}end_header\n{}{}", header.format, declarations[0],
                     declarations[1], values[0], values[1]);
}

/// Tools write floats either from 0 to 1 or from 0 to 255, and do not say which.
void scaleColors(std::span<float> rgba) {
  std::array<bool, 2> wide = {};  // Colour, and alpha.
  for (size_t i = 0; i < rgba.size(); ++i) wide[i % 4 / 3] |= rgba[i] >= 2;
  for (size_t i = 0; i < rgba.size(); ++i) rgba[i] /= wide[i % 4 / 3] ? 255 : 1;
}

}  // namespace

void readPly(Context& context) {
  Array<uint8_t> file = readFile(context.file.path());
  refuseWideText(asText(file));
  const PlyHeader header = readPlyHeader(withoutUtf8Mark(asText(file)));
  bool has_doubles = false;
  for (const PlyElement& element : header.elements) {
    if (element.count == 0) continue;
    for (const PlyProperty& property : element.properties) {
      has_doubles = has_doubles || (property.name == "x" && property.value_bytes == 8);
      if (element.name == "vertex" && knownName(property.name).empty()) {
        context.model.left_out.push_back("attribute " + quote(property.name));
      }
    }
    // Assimp keeps one UV per vertex, and only the last triangle of a strip.
    if (element.name == "face" && element.has("texcoord"))
      refuse("UVs per face corner are not supported in PLY; export as OBJ or glTF");
    if (element.name == "tristrips")
      refuse("triangle strips are not supported in PLY; export plain faces");
    if (element.name == "face" && element.has("red"))
      context.model.left_out.emplace_back("face colours");
  }
  const std::string texture(header.texture);
  const bool is_text = header.format == "ascii";
  const std::string clean = cleanPly(header, asText(file));
  file = Array<uint8_t>();
  if (clean.empty()) return;
  addMeshes(context, clean, "ply");
  if (has_doubles || is_text)
    checkPrecision(context.model.scene, has_doubles ? 13 : kLeastTextBits);
  for (Mesh& mesh : context.model.scene.meshes) {
    if (Attribute* colors = findAttribute(mesh, MB_COLOR)) scaleColors(colors->values);
  }
  if (!texture.empty()) context.model.scene.materials[0].textures.push_back({"baseColor", texture});
}

}  // namespace meshbake::import
