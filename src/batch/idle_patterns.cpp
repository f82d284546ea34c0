#include "batch/idle_patterns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>

#include "base/text.hpp"
#include "batch/scan.hpp"
#include "platform/paths.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

/// Whether something on disk matches the parts of a pattern as far as its first `**`.
bool startExists(const fs::path& folder, std::span<const std::string_view> parts) {
  if (parts.empty() || parts[0] == "**") return true;
  if (parts[0].empty() || parts[0] == ".") return startExists(folder, parts.subspan(1));
  std::error_code no_folder;
  return std::ranges::any_of(fs::directory_iterator(folder, no_folder), [&](const fs::path& path) {
    return matchesGlob(parts[0], textOf(path.filename())) && startExists(path, parts.subspan(1));
  });
}

}  // namespace

std::vector<std::string> idlePatternWarnings(const SettingsResolver& resolver,
                                             bool searches_trees) {
  std::vector<std::string> warnings;
  for (const auto& [file, patterns] : resolver.unmatchedPatterns()) {
    const fs::path folder = file.parent_path();
    std::optional<FolderScan> scan;
    const auto mayMatch = [&](std::string_view pattern) {
      if (pattern.starts_with("../")) return true;
      if (isAnchored(pattern) && !startExists(folder, split(pattern, '/'))) return false;
      if (!searches_trees) return true;
      if (!scan) scan = scanFolder(textOf(folder / ""));
      return std::ranges::any_of(scan->items, [&](const FolderScan::Item& item) {
        return matchesGlob(pattern, item.path);
      });
    };
    for (const Pattern& pattern : patterns) {
      if (mayMatch(pattern.text)) continue;
      warnings.push_back(fmt::format("{}:{}: {} matches no model",
                                     textOf(file.lexically_proximate(fs::current_path())),
                                     pattern.line, pattern.text));
    }
  }
  return warnings;
}

}  // namespace meshbake
