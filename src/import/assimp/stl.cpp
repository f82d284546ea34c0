// Assimp reads STL, once we have made sure of what it would take on trust.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "import/assimp/assimp.hpp"
#include "import/formats.hpp"
#include "import/text.hpp"

namespace meshbake::import {
namespace {

constexpr size_t kHeaderBytes = 84;
constexpr size_t kTriangleBytes = 50;

/// Takes three numbers, and spells them as Assimp can read them.
std::string takeVector(std::string_view& text, bool is_normal) {
  std::array<double, 3> vector = {};
  for (double& value : vector) {
    const std::string_view word = takeWord(text);
    const std::optional<double> number = parseNumber(word);
    if (text.empty()) refuseTruncated();
    if (!number) refuse("{} is not a number; export the model again", quote(word));
    value = std::isfinite(*number) ? *number : is_normal ? 0 : NAN;
  }
  return fmt::format("{} {} {}\n", vector[0], vector[1], vector[2]);
}

/// The solids and their triangles alone, or nothing if there are none. Assimp stops without a word
/// at capitals or stray text, and drops a facet's further corners. Takes what it reads off `text`.
std::string cleanText(std::string_view& text) {
  std::string clean;
  std::string normal = "0 0 0\n";
  size_t corners = 0;
  bool any = false;
  bool open = false;
  for (std::string word; !(word = lowerCase(takeWord(text))).empty();) {
    if (word == "solid" || word == "endsolid") {
      if (corners != 0) refuse("a facet has no endfacet; export the model again");
      if (std::exchange(open, word == "solid")) clean += "endsolid\n";
      std::string_view line = text.substr(0, text.find_first_of("\r\n"));
      line = line.substr(0, lowerCase(line).find(" facet normal "));
      text.remove_prefix(line.size());
      if (open) clean += fmt::format("solid {}\n", takeWord(line));
    } else if (word == "normal") {
      normal = takeVector(text, true);
    } else if (word == "vertex") {
      if (!std::exchange(open, true)) clean += "solid\n";
      if (corners == 0) clean += "facet normal " + std::exchange(normal, "0 0 0\n");
      clean += "vertex " + takeVector(text, false);
      ++corners;
    } else if (word == "endfacet") {
      if (corners != 3)
        refuse("a facet has {} corners; triangulate the model and export again", corners);
      corners = 0;
      any = true;
    }
  }
  if (open || corners != 0) refuseTruncated();
  return any ? clean : "";
}

/// Materialise's files, which say `COLOR=`, clear a bit where a facet has a colour of its own.
/// Assimp takes it to be set, as it is in others' files.
void flipColorBits(std::span<uint8_t> file) {
  if (asText(file.first(kHeaderBytes)).find("COLOR=") == std::string_view::npos) return;
  for (size_t end = kHeaderBytes + kTriangleBytes; end <= file.size(); end += kTriangleBytes) {
    if (file[end - 1] != 0 || file[end - 2] != 0) file[end - 1] ^= 0x80;
  }
}

}  // namespace

void readStl(Context& context) {
  Array<uint8_t> file = readFile(context.file.path());
  uint32_t count = 0;
  if (file.size() >= kHeaderBytes) {
    std::memcpy(&count, &file[kHeaderBytes - sizeof(count)], sizeof(count));
  }
  const size_t binary_size = kHeaderBytes + count * kTriangleBytes;
  // A binary file may begin with "solid" too, but text has no zero in the place of the count.
  const std::string_view bytes = asText(file);
  if (binary_size != file.size()) refuseWideText(bytes);
  if (binary_size != file.size() &&
      bytes.substr(0, kHeaderBytes).find('\0') == std::string_view::npos) {
    std::string_view text = trim(withoutUtf8Mark(bytes));
    if (lowerCase(text.substr(0, 5)) != "solid")
      refuse("not an STL file; export or download it again");
    const std::string clean =
        within([&] { return lineLabel(bytes, text); }, [&] { return cleanText(text); });
    if (clean.empty()) return;
    addMeshes(context, clean, "stl");
    checkPrecision(context.model.scene, kLeastTextBits);
  } else {
    if (binary_size > file.size()) refuseTruncated();
    // Some tools pad the file, but room for another triangle means that the count is wrong.
    if (file.size() - binary_size >= kTriangleBytes) {
      refuse("it holds more triangles than the {} that it claims; export it again", count);
    }
    if (count == 0) return;
    flipColorBits(file);
    if (file[0] >= 0xEF) file[0] = ' ';  // Assimp would take off a byte order mark.
    addMeshes(context, bytes.substr(0, binary_size), "stl");
  }
  // Many tools write zeros for the facets' normals.
  for (Mesh& mesh : context.model.scene.meshes) {
    std::erase_if(mesh.attributes, [](const Attribute& attribute) {
      return attribute.semantic == MB_NORMAL &&
             std::ranges::all_of(attribute.values, [](float value) { return value == 0; });
    });
  }
}

}  // namespace meshbake::import
