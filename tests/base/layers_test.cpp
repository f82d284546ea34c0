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

/// For each folder, those that it may use: itself, the ones that its row names, and theirs.
std::map<std::string, std::set<std::string>> allowedUses() {
  std::map<std::string, std::set<std::string>> allowed;
  const Array<uint8_t> page = readFile(MESHBAKE_SOURCE_DIR "/docs/architecture.md");
  for (const std::string_view row : split(asText(page), '\n')) {
    const std::string folder = between(row, "| `src/", '`');
    if (folder.empty()) continue;
    std::set<std::string> uses = {folder};
    for (const std::string_view name : split(split(row, '|').at(3), ',')) {
      // Only an earlier row can be found, so there is no cycle.
      if (!trim(name).empty()) uses.merge(std::set(allowed.at(std::string(trim(name)))));
    }
    allowed[folder] = std::move(uses);
  }
  return allowed;
}

TEST_CASE("dependencies run one way, as the architecture page says") {
  const auto allowed = allowedUses();
  size_t includes = 0;
  for (const fs::path& folder : fs::directory_iterator(MESHBAKE_SOURCE_DIR "/src")) {
    if (!fs::is_directory(folder)) continue;
    INFO(folder.filename());
    REQUIRE(allowed.contains(folder.filename()));
    for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
      if (!file.native().ends_with("pp")) continue;
      const Array<uint8_t> text = readFile(file);
      for (const std::string_view line : split(asText(text), '\n')) {
        const std::string used = between(line, "#include \"", '/');
        if (!allowed.contains(used)) continue;
        INFO(file << ": " << line);
        CHECK(allowed.at(folder.filename()).contains(used));
        ++includes;
      }
    }
  }
  CHECK(includes > allowed.size());
}

}  // namespace
}  // namespace meshbake::test
