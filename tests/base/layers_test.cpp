// Holds the sources to the table of folders in docs/architecture.md.

#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <map>
#include <set>

#include "base/files.hpp"

namespace meshbake::test {
namespace {

namespace fs = std::filesystem;

/// The text between `before` and the next `after` of a line that begins with `before`.
std::string between(std::string_view line, std::string_view before, char after) {
  if (!line.starts_with(before)) return "";
  line.remove_prefix(before.size());
  const size_t end = line.find(after);
  return std::string(end == std::string_view::npos ? "" : line.substr(0, end));
}

struct Layers {
  /// For each folder, those that it may use: itself, the ones that its row names, and theirs.
  std::map<std::string, std::set<std::string>> allowed;
  std::map<std::string, std::string> folder_of_header;
};

Layers readLayers() {
  Layers layers;
  const Array<uint8_t> page = readFile(MESHBAKE_SOURCE_DIR "/docs/architecture.md");
  for (const std::string_view row : split(asText(page), '\n')) {
    const std::string folder = between(row, "| `src/", '`');
    if (folder.empty()) continue;
    const std::vector<std::string_view> cells = split(row, '|');
    std::set<std::string> uses = {folder};
    for (const std::string_view name : split(cells.at(3), ',')) {
      // Only an earlier row can be found, so there is no cycle.
      if (!trim(name).empty()) uses.merge(std::set(layers.allowed.at(std::string(trim(name)))));
    }
    layers.allowed[folder] = std::move(uses);
    for (const std::string_view name : split(cells.at(4), ',')) {
      if (!trim(name).empty()) layers.folder_of_header[std::string(trim(name))] = folder;
    }
  }
  return layers;
}

/// Returns how many of the file's includes it judged.
size_t checkIncludes(const Layers& layers, const fs::path& file, const std::string& folder) {
  size_t judged = 0;
  const Array<uint8_t> text = readFile(file);
  for (const std::string_view line : split(asText(text), '\n')) {
    INFO(file << ": " << line);
    std::string used = between(line, "#include \"", '/');
    if (used == "meshbake") {
      used = layers.folder_of_header.at(between(line, "#include \"meshbake/", '"'));
    }
    if (!layers.allowed.contains(used)) continue;
    CHECK(layers.allowed.at(folder).contains(used));
    ++judged;
  }
  return judged;
}

TEST_CASE("dependencies run one way, as the architecture page says") {
  const Layers layers = readLayers();
  size_t includes = 0;
  for (const fs::path& header : fs::directory_iterator(MESHBAKE_SOURCE_DIR "/include/meshbake")) {
    INFO(textOf(header.filename()));
    REQUIRE(layers.folder_of_header.contains(textOf(header.filename())));
    includes +=
        checkIncludes(layers, header, layers.folder_of_header.at(textOf(header.filename())));
  }
  CHECK(includes > 0);
  for (const fs::path& folder : fs::directory_iterator(MESHBAKE_SOURCE_DIR "/src")) {
    if (!fs::is_directory(folder)) continue;
    INFO(textOf(folder.filename()));
    REQUIRE(layers.allowed.contains(textOf(folder.filename())));
    for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
      if (textOf(file).ends_with("pp"))
        includes += checkIncludes(layers, file, textOf(folder.filename()));
    }
  }
  CHECK(includes > layers.allowed.size());
}

}  // namespace
}  // namespace meshbake::test
