#include "import/ply/header.hpp"

#include <algorithm>
#include <array>

#include "import/context.hpp"
#include "import/limits.hpp"
#include "import/text.hpp"

namespace meshbake::import::ply {
namespace {

Type typeNamed(std::string_view name) {
  // In the order of Type, by their old names and then by their sized ones.
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"char", "uchar", "short", "ushort", "int", "uint", "float", "double",  //
       "int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"});
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end()) refuse("{} is not a PLY type; export the model again", quote(name));
  return static_cast<Type>((found - kNames.begin()) % (std::ssize(kNames) / 2));
}

Encoding encodingNamed(std::string_view name) {
  if (name == "ascii") return Encoding::kText;
  if (name == "binary_little_endian") return Encoding::kLittleEndian;
  if (name == "binary_big_endian") return Encoding::kBigEndian;
  refuse("{} is not a PLY format; export the model again", quote(name));
}

Element readElement(std::string_view line) {
  const std::string_view name = takeWord(line);
  const std::string_view word = takeWord(line);
  const std::optional<uint64_t> count = parseInteger<uint64_t>(word);
  if (!count) refuse("{} is not a count; export the model again", quote(word));
  if (*count > kMaxVertices)
    refuse("more than the limit of {} vertices or faces; split the model", kMaxVertices);
  return {name, *count};
}

Property readProperty(std::string_view line) {
  Property property;
  std::string_view type = takeWord(line);
  if (type == "list") {
    property.is_list = true;
    property.count_type = typeNamed(takeWord(line));
    type = takeWord(line);
  }
  property.type = typeNamed(type);
  property.name = takeWord(line);
  return property;
}

}  // namespace

std::optional<Header> readHeader(std::string_view start, bool is_whole_file) {
  refuseWideText(start);
  std::string_view text = withoutUtf8Mark(start);
  if (lowerCase(takeWord(text)) != "ply") refuse("not a PLY file; export or download it again");
  // A binary body may begin with a line feed, which is then no part of a lone carriage return.
  takeLine(text);
  const bool ends_in_pairs = text.starts_with('\n');
  Header header;
  for (;;) {
    if (text.empty() && is_whole_file)
      refuse("there is no end_header; the file is truncated or not a PLY file");
    std::string_view line = takeLine(text);
    if (text.empty() && !is_whole_file) return std::nullopt;
    const std::string_view keyword = takeWord(line);
    if (keyword == "end_header") break;
    if (keyword == "format") header.encoding = encodingNamed(takeWord(line));
    if (keyword == "comment" && lowerCase(takeWord(line)) == "texturefile")
      header.textures.push_back(trim(line));
    if (keyword == "element") header.elements.push_back(readElement(line));
    if (keyword == "property" && !header.elements.empty()) {
      header.elements.back().properties.push_back(readProperty(line));
      checkAttributeCount(header.elements.back().properties.size());
    }
  }
  if (ends_in_pairs && text.data()[-1] == '\r' && text.starts_with('\n')) text.remove_prefix(1);
  header.size = start.size() - text.size();
  return header;
}

}  // namespace meshbake::import::ply
