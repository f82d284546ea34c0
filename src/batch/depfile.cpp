#include "batch/depfile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include "platform/folders.hpp"

namespace meshbake {
namespace {

constexpr std::string_view kWildcards = "*?[";
/// What comes before each prerequisite.
constexpr std::string_view kSeparator = " \\\n  ";

/// Make reads a name as a pattern, and takes it as it stands only if nothing matches.
bool makeMistakes(const std::string& path) {
  if (path.find_first_of(kWildcards) == std::string::npos) return false;
  const std::vector<std::string> found = platform::pathsMatching(path);
  return !found.empty() && found != std::vector{path};
}

std::string escaped(const std::string& path) {
  // Ninja knows no such escapes, so they are used only where Make needs them.
  const bool escapes_wildcards = makeMistakes(path);
  std::string text;
  size_t backslashes = 0;
  for (const char letter : path) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == ';' || letter == '|') {
      throw Error(
          ErrorKind::kInputOutput,
          fmt::format("{}: a depfile cannot name a file with '{}'; rename it", path, letter));
    }
    if (letter == ' ') text.append(backslashes, '\\');
    if (letter == ' ' || letter == '#' || letter == ':') text += '\\';
    if (escapes_wildcards && kWildcards.find(letter) != std::string_view::npos) text += '\\';
    if (letter == '$') text += '$';
    text += letter;
    backslashes = letter == '\\' ? backslashes + 1 : 0;
  }
  return text;
}

std::vector<std::string> prerequisites(const Job& job, const Outcome& outcome) {
  std::vector<std::string> paths;
  for (const StampedFile& file : outcome.files) {
    std::filesystem::path path = file.path;
    while (path.has_relative_path() && !stampOf(path.c_str()).exists()) path = path.parent_path();
    paths.push_back(path.empty() ? "." : textOf(path));
  }
  // A rule has one target. As prerequisites, the copies are written again once they are deleted.
  for (const StampedFile& image : outcome.images) paths.push_back(image.path);
  if (!job.settings->file.empty()) paths.push_back(job.settings->file);
  return paths;
}

/// Whether the text has our very layout, which a Makefile of someone's own does not: rules with a
/// line for each prerequisite, then a bare rule for each of those.
bool isDepfile(std::string_view text) {
  std::set<std::string_view> needs, bare_rules;
  bool continues = false;
  while (!text.empty()) {
    std::string_view line = takeLine(text);
    const bool is_need = std::exchange(continues, line.ends_with(" \\"));
    if (continues) line.remove_suffix(2);
    if (is_need ? !line.starts_with("  ") : !line.ends_with(':')) return false;
    if (is_need) needs.insert(line.substr(2));
    if (!is_need && !continues) bare_rules.insert(line.substr(0, line.size() - 1));
  }
  return !needs.empty() && needs == bare_rules;
}

}  // namespace

FileKind depfileKind() {
  return {"a depfile of meshbake", [](const auto& path) {
            // The head spares us reading a large file of another kind.
            const std::string head = headOf(path);
            return head.find('\0') == std::string::npos && isDepfile(asText(readFile(path)));
          }};
}

void writeDepfile(const std::string& path, std::span<const Job> jobs,
                  std::span<const Outcome> outcomes) {
  std::vector<std::vector<std::string>> needs(jobs.size());
  std::string text;
  std::set<std::string> all;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (!outcomes[i].succeeded()) continue;
    needs[i] = prerequisites(jobs[i], outcomes[i]);
    text += escaped(jobs[i].output) + ':';
    for (const std::string& need : needs[i]) {
      text.append(kSeparator).append(*all.insert(escaped(need)).first);
    }
    text += '\n';
  }
  // After a failure the old rules still say when to try again.
  if (text.empty()) return;
  // Empty rules, so that Make goes on when a file is deleted.
  for (const std::string& need : all) text += need + ":\n";
  updateFile(path, asBytes(text));

  for (size_t i = 0; i < jobs.size(); ++i) {
    const char* output = jobs[i].output.c_str();
    for (const std::string& need : needs[i]) {
      if (stampOf(need.c_str()).modified > stampOf(output).modified) {
        platform::touchFile(output);
      }
    }
  }
}

}  // namespace meshbake
