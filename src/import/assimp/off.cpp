// OFF, and what Assimp gets wrong or leaves undone in it.

#include "import/assimp/convert.hpp"
#include "import/assimp/library.hpp"
#include "import/colors.hpp"
#include "import/formats.hpp"
#include "import/text.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {
namespace assimp {
namespace {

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

/// Per triangle corner, or empty if no face has a colour. The faces are the last `count` lines.
Array<float> readFaceColors(std::string_view text, size_t count) {
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  Array<float> colors;
  std::vector<bool> given;  // Of each of those numbers.
  for (std::string_view line : std::span(lines).last(std::min(count, lines.size()))) {
    const size_t corners = parseInteger<uint8_t>(takeWord(line)).value_or(0);
    for (size_t i = 0; i < corners; ++i) takeWord(line);
    std::array<float, 4> color = {};
    size_t channels = 0;
    for (std::optional<double> value; channels < 4 && (value = takeNumber(line, "#"));)
      color[channels++] = static_cast<float>(*value);
    if (channels < 3) channels = 0;  // One number is an index into a colour map, which no file has.
    for (size_t i = 0; i < 12 * (std::max<size_t>(corners, 2) - 2); ++i) {
      colors.push_back(color[i % 4]);
      given.push_back(i % 4 < channels);
    }
  }
  if (std::ranges::count(given, true) == 0) return {};
  guessColorRange(colors);
  for (size_t i = 0; i < colors.size(); ++i) colors[i] = given[i] ? colors[i] : 1;
  return colors;
}

}  // namespace
}  // namespace assimp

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
  for (Mesh& mesh : context.model.scene.meshes) {
    Array<float> colors = readFaceColors(text, reading.scene->mMeshes[0]->mNumFaces);
    if (colors.empty()) continue;
    if (colors.size() == 4 * mesh.indices.size() && findAttribute(mesh, MB_COLOR) == nullptr) {
      setCornerAttribute(mesh, {MB_COLOR, 0, std::move(colors)});
    } else {
      context.model.left_out.emplace_back("face colours");
    }
  }
}

}  // namespace meshbake::import
