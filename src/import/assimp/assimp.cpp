// The formats that Assimp reads, and what it leaves undone for each.

#include "import/assimp/convert.hpp"
#include "import/assimp/library.hpp"
#include "import/assimp/zip.hpp"
#include "import/colors.hpp"
#include "import/formats.hpp"
#include "import/limits.hpp"
#include "import/text.hpp"

namespace meshbake::import {
namespace assimp {
namespace {

const glm::dmat4 kFromZUp(1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1);

/// Assimp also complains of much that is harmless, in files as their tools write them.
void warnOfLostParts(Context& context, const Reading& reading) {
  const auto is_loss = [](const std::string& text) {
    return text.starts_with("Collada: Unable to");
  };
  const auto first = std::ranges::find_if(reading.complaints, is_loss);
  if (first == reading.complaints.end()) return;
  context.warn("parts that it refers to are missing (Assimp says {}{})", quote(*first),
               andMore(static_cast<size_t>(std::ranges::count_if(reading.complaints, is_loss))));
}

/// A skin need not have a bind shape matrix, but Assimp then takes zeros. This gives each the
/// identity first, which one of its own overrides.
std::string withBindShapes(std::string_view xml) {
  std::string whole;
  whole.reserve(xml.size());
  for (size_t end = 0; (end = xml.find('>', xml.find("<skin "))) != std::string_view::npos;
       xml.remove_prefix(end + 1)) {
    whole += xml.substr(0, end + 1);
    whole += "<bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>";
  }
  whole += xml;
  return whole;
}

/// Calls visit(name, attributes) for each tag that opens an XML element. The name has no prefix.
template <class Visit>
void forEachTag(std::string_view xml, const Visit& visit) {
  for (size_t at = xml.find('<'); at != std::string_view::npos; at = xml.find('<')) {
    xml.remove_prefix(at + 1);
    const size_t end = std::min(xml.find(xml.starts_with("!--") ? "-->" : ">"), xml.size());
    std::string_view tag = std::exchange(xml, xml.substr(end)).substr(0, end);
    const std::string_view name = takeWord(tag);
    if (!name.starts_with('/') && !name.starts_with('!'))
      visit(name.substr(name.find(':') + 1), tag);
  }
}

/// The value of the attribute with this name, whatever its prefix, or nothing.
std::string_view attributeOf(std::string_view attributes, std::string_view name) {
  for (;;) {
    const size_t open = attributes.find_first_of("\"'");
    const size_t close =
        open == std::string_view::npos ? open : attributes.find(attributes[open], open + 1);
    if (close == std::string_view::npos) return "";
    const std::string_view key = trim(attributes.substr(0, std::min(open, attributes.find('='))));
    if (key.substr(key.find(':') + 1) == name) return attributes.substr(open + 1, close - open - 1);
    attributes.remove_prefix(close + 1);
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
  const auto* found = std::ranges::find(kUnits, unit, &std::pair<std::string_view, double>::first);
  if (found == kUnits.end()) refuse("{} is not a 3MF unit; export the model again", quote(unit));
  return found->second;
}

/// What Assimp does not tell of a 3MF file.
struct Package {
  double metres = 0;
  std::map<std::string, std::string> names;  ///< Of objects, by the id that Assimp names them for.
  std::set<std::string> plain;               ///< The ids of those with no colour or material.
  bool has_mixed_faces = false;              ///< An object's triangles differ in their colours.
  bool has_lattices = false;
};

Package surveyPackage(Context& context, std::string_view archive) {
  std::string part;
  forEachTag(readZipEntry(context, archive, "_rels/.rels"), [&](auto name, auto attributes) {
    if (name == "Relationship" && attributeOf(attributes, "Type").ends_with("/3dmodel"))
      part = attributeOf(attributes, "Target");
  });
  Package package;
  std::string id;
  std::optional<std::array<std::string_view, 2>> look;  // Of the object's first triangle.
  forEachTag(readZipEntry(context, archive, part), [&](std::string_view name,
                                                       std::string_view attributes) {
    if (name == "model") package.metres = metresPer3mfUnit(attributeOf(attributes, "unit"));
    if (name == "beamlattice") package.has_lattices = true;
    if ((name == "component" || name == "item") && !attributeOf(attributes, "path").empty())
      refuse(
          "its objects lie in several parts, as in a slicer's project; export it as plain 3MF or "
          "STL");
    if (name == "object") {
      id = attributeOf(attributes, "id");
      package.names[id] = attributeOf(attributes, "name");
      if (attributeOf(attributes, "pid").empty()) package.plain.insert(id);
      look.reset();
    }
    if (name != "triangle") return;
    const std::array own = {attributeOf(attributes, "pid"), attributeOf(attributes, "p1")};
    if (!own[0].empty()) package.plain.erase(id);
    if (!look) look = own;
    package.has_mixed_faces |= own != *look;
  });
  if (package.metres == 0) refuse("not a 3MF file: it holds no model; export or download it again");
  return package;
}

/// The lines of an OFF file that hold data. Assimp never returns from a comment in the header, and
/// takes a blank line for a vertex, but finds the end of a colour with no alpha only at a comment.
std::string tidyOff(std::string_view text) {
  constexpr size_t kWordsWithColor = 6;
  std::string tidy;
  while (!text.empty()) {
    const std::string_view line = takeLine(text);
    const std::string_view data = trim(line.substr(0, line.find('#')));
    std::string_view rest = data;
    for (size_t i = 1; i < kWordsWithColor; ++i) takeWord(rest);
    if (!data.empty()) tidy.append(data) += rest.empty() ? "\n" : "#\n";
  }
  return tidy;
}

/// Assimp sets aside memory for whatever the header counts.
void checkOffCounts(std::string_view text) {
  const auto lines = static_cast<uint64_t>(std::ranges::count(text, '\n'));
  const size_t keyword = text.substr(0, text.find('\n')).find("OFF");
  if (keyword != std::string_view::npos) text.remove_prefix(keyword + 3);
  for (int count = 0; count < 2; ++count) {  // Of vertices, and of faces.
    const std::optional<uint64_t> claimed = parseInteger<uint64_t>(takeWord(text));
    if (!claimed) refuse("not an OFF file in text; export or download it again");
    if (*claimed > lines) refuseTruncated();
  }
}

/// Whether the last face of an OFF file is followed by a colour, for which Assimp has no place.
bool hasFaceColors(std::string_view text) {
  std::string_view last = trim(text).substr(trim(text).rfind('\n') + 1);
  for (size_t left = parseInteger<size_t>(takeWord(last)).value_or(0); left > 0 && !last.empty();
       --left)
    takeWord(last);
  return !last.empty();
}

}  // namespace
}  // namespace assimp

void readCollada(Context& context) {
  using namespace assimp;
  const Reading reading = read(withBindShapes(asText(readFile(context.file.path()))), "dae");
  warnOfLostParts(context, reading);
  convertScene(context, *reading.scene, matrixOf(reading.scene->mRootNode->mTransformation));
}

void read3ds(Context& context) {
  using namespace assimp;
  const Array<uint8_t> file = readFile(context.file.path());
  // The file is one chunk, whose header holds its length. Assimp reads as much as there is.
  uint32_t length = 0;
  if (file.size() >= 6 && asText(file).starts_with("MM"))
    std::memcpy(&length, &file[2], sizeof length);
  if (length > file.size()) refuseTruncated();
  const Reading reading = read(asText(file), "3ds");
  // Assimp's root also divides by the master scale, which names no unit.
  convertScene(context, *reading.scene, kFromZUp);
}

void read3mf(Context& context) {
  using namespace assimp;
  const Array<uint8_t> file = readFile(context.file.path());
  Package package = surveyPackage(context, asText(file));
  const Reading reading = read(asText(file), "3mf");
  // Assimp gives an object with no material the file's first.
  for (aiMesh* mesh : std::span(reading.scene->mMeshes, reading.scene->mNumMeshes)) {
    if (package.plain.contains(mesh->mName.C_Str())) mesh->mMaterialIndex = MB_NONE;
  }
  convertScene(context, *reading.scene, kFromZUp * scaling(glm::dvec3(package.metres)));

  Scene& scene = context.model.scene;
  const auto rename = [&](std::string& name) {
    const std::string& given = package.names[name.substr(name.find('_') + 1)];
    if (!given.empty())
      name = unescape(
          shortName(given),
          {{"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&apos;", '\''}});
  };
  for (Node& node : scene.nodes) rename(node.name);
  for (Instance& instance : scene.instances) rename(instance.name);
  for (Mesh& mesh : scene.meshes) rename(mesh.name);
  for (Material& material : scene.materials) srgbToLinear(material.base_color);
  if (package.has_mixed_faces)
    context.model.left_out.emplace_back("colours and materials per triangle");
  if (package.has_lattices) context.model.left_out.emplace_back("beam lattices");
}

void readOff(Context& context) {
  using namespace assimp;
  const Array<uint8_t> file = readFile(context.file.path());
  refuseWideText(asText(file));
  const std::string text = tidyOff(withoutUtf8Mark(asText(file)));
  checkOffCounts(text);
  const Reading reading = read(text, "off");
  // Assimp would go on without the face, or with another vertex.
  if (!reading.complaints.empty()) {
    refuse(
        "it is damaged, or has a face of over 9 corners; export it as OBJ or PLY (Assimp says {})",
        quote(*reading.complaints.begin()));
  }
  convertScene(context, *reading.scene, glm::dmat4(1));
  if (hasFaceColors(text)) context.model.left_out.emplace_back("face colours");
}

}  // namespace meshbake::import
