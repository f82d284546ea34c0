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
  // The keyword is optional, but Assimp then takes the 4 of "4 2 0" for the start of "4OFF".
  const bool has_keyword = tidy.find("OFF") == tidy.find_first_not_of("STCN4n") && !tidy.empty();
  return has_keyword ? tidy : "OFF\n" + tidy;
}

/// The lines of the faces. Refuses counts that the file cannot hold, for which Assimp would set
/// aside memory.
std::vector<std::string_view> faceLines(std::string_view text) {
  const size_t keyword = text.find("OFF");
  const bool has_dimension = text.substr(0, keyword).ends_with('n');
  text.remove_prefix(keyword + 3);
  if (has_dimension) takeWord(text);
  const std::optional<uint64_t> vertices = parseInteger<uint64_t>(takeWord(text));
  const std::optional<uint64_t> faces = parseInteger<uint64_t>(takeWord(text));
  if (!vertices || !faces) refuse("not an OFF file in text; export or download it again");
  takeWord(text);  // The count of edges.
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  if (*vertices > lines.size() || *faces > lines.size() - *vertices) refuseTruncated();
  const auto own = std::span(lines).subspan(*vertices, *faces);
  return {own.begin(), own.end()};
}

/// Takes the number of corners and their vertices off a face's line.
std::vector<uint32_t> takeCorners(std::string_view& line) {
  std::vector<uint32_t> corners;
  const size_t count = parseInteger<size_t>(takeWord(line)).value_or(0);
  while (corners.size() < count) {
    const std::string_view word = takeWord(line);
    const std::optional<uint32_t> vertex = parseInteger<uint32_t>(word.substr(0, word.find('#')));
    if (!vertex) refuse("a face lacks some of its {} corners; export the model again", count);
    corners.push_back(*vertex);
  }
  return corners;
}

/// Assimp skips faces of over 9 corners. It reads a triangle in place of each, which is then given
/// the face's corners.
Reading readWithLargeFaces(std::string_view text, std::span<const std::string_view> faces) {
  constexpr size_t kMostCorners = 9;
  std::map<size_t, std::vector<uint32_t>> large;
  std::string eased;
  const char* copied = text.data();
  for (size_t i = 0; i < faces.size(); ++i) {
    std::string_view line = faces[i];
    std::vector<uint32_t> corners = takeCorners(line);
    if (corners.size() <= kMostCorners) continue;
    large[i] = std::move(corners);
    eased.append(std::exchange(copied, endOf(faces[i])), faces[i].data()) += "3 0 0 0";
  }
  Reading reading = read(eased.append(copied, endOf(text)), "off");
  // Assimp would go on without the face, or with another vertex.
  if (!reading.complaints.empty()) {
    refuse("the file is damaged; export or copy it again (Assimp says {})",
           quote(*reading.complaints.begin()));
  }
  for (const auto& [index, corners] : large) {
    const aiMesh& mesh = *reading.scene->mMeshes[0];
    if (mesh.mNumFaces != faces.size()) refuseTruncated();
    aiFace& face = mesh.mFaces[index];
    delete[] std::exchange(face.mIndices, new unsigned[corners.size()]);
    face.mNumIndices = static_cast<unsigned>(corners.size());
    std::ranges::copy(corners, face.mIndices);
  }
  return reading;
}

/// Per triangle corner, or empty if no face has a colour.
Array<float> readFaceColors(std::span<const std::string_view> faces) {
  Array<float> colors;
  std::vector<bool> given;  // Of each of those numbers.
  for (std::string_view line : faces) {
    const size_t corners = takeCorners(line).size();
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
  const std::vector<std::string_view> faces = faceLines(text);
  const Reading reading = readWithLargeFaces(text, faces);
  convertScene(context, *reading.scene, glm::dmat4(1));
  for (Mesh& mesh : context.model.scene.meshes) {
    Array<float> colors = readFaceColors(faces);
    if (colors.empty()) continue;
    if (colors.size() == 4 * mesh.indices.size() && findAttribute(mesh, MB_COLOR) == nullptr) {
      setCornerAttribute(mesh, {MB_COLOR, 0, std::move(colors)});
    } else {
      context.model.left_out.emplace_back("face colours");
    }
  }
}

}  // namespace meshbake::import
