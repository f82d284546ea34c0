#include "batch/settings_file.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cassert>

#define TOML_ENABLE_FORMATTERS 0
// toml++ asserts on some malformed input before it reports it as such.
#define TOML_ASSERT(condition) static_cast<void>(0)
#pragma push_macro("NDEBUG")
#undef NDEBUG
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

#include "base/files.hpp"
#include "batch/values.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMaxFileBytes = 1 << 20;
/// toml++ recurses once for each part of a dotted key, and no real line needs this many.
constexpr ptrdiff_t kMaxDotsInLine = 1000;

[[noreturn]] void refuse(std::string_view name, size_t line, std::string_view cause) {
  throw Error(ErrorKind::kUsage, fmt::format("{}:{}: {}", name, line, cause));
}

toml::table parseToml(std::string_view text, std::string_view name) {
  size_t line_number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++line_number;
    if (std::ranges::count(line, '.') > kMaxDotsInLine) refuse(name, line_number, "line too long");
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    refuse(name, error.source().begin.line, error.description());
  }
}

/// A value as it would be written after its flag.
std::string flagText(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* count = node.as_integer()) return fmt::to_string(count->get());
  if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
  if (const auto* flag = node.as_boolean()) return fmt::to_string(flag->get());
  const toml::array* list = node.as_array();
  if (list == nullptr || !list->is_homogeneous<std::string>()) return "...";
  std::string joined;
  for (const toml::node& item : *list) joined += "," + item.as_string()->get();
  return joined.substr(1);
}

SettingsLayer readLayer(const toml::table& table, std::string_view own_key, std::string_view name) {
  SettingsLayer layer;
  for (const auto& [key, node] : table) {
    if (key == own_key) continue;
    const size_t line = key.source().begin.line;
    if (own_key == "override" && (node.is_table() || node.is_array_of_tables())) {
      refuse(name, line, fmt::format("{}: no such table; did you mean [[override]]?", key.str()));
    }
    try {
      layer.set(key.str(), flagText(node));
    } catch (const Error& error) {
      refuse(name, line, error.what());
    }
  }
  return layer;
}

std::vector<std::string> readPatterns(const toml::table& table, std::string_view name) {
  const toml::node* match = table.get("match");
  if (match != nullptr && match->is_string()) return {match->as_string()->get()};
  if (match == nullptr || !match->is_array() || !match->is_homogeneous<std::string>()) {
    refuse(name, table.source().begin.line,
           R"(an override needs a pattern or a list of them, such as match = "props/**")");
  }
  std::vector<std::string> patterns;
  for (const toml::node& item : *match->as_array()) patterns.push_back(item.as_string()->get());
  return patterns;
}

}  // namespace

bool matchesGlob(std::string_view pattern, std::string_view relative_path) {
  if (pattern.ends_with('/')) pattern.remove_suffix(1);
  const std::vector<std::string_view> names = split(relative_path, '/');
  // reached[i]: the parts of the pattern so far can match exactly the first i names.
  std::vector<bool> reached(names.size() + 1, pattern.find('/') == std::string_view::npos);
  reached[0] = true;
  for (const std::string_view part : split(pattern, '/')) {
    if (part.empty() || part == ".") continue;
    if (part == "**") {
      std::fill(std::find(reached.begin(), reached.end(), true), reached.end(), true);
      continue;
    }
    for (size_t i = names.size(); i > 0; --i) {
      reached[i] = reached[i - 1] &&
                   fnmatch(std::string(part).c_str(), std::string(names[i - 1]).c_str(), 0) == 0;
    }
    reached[0] = false;
  }
  return std::find(reached.begin() + 1, reached.end(), true) != reached.end();
}

SettingsFile::SettingsFile(std::string_view text, std::string_view name) {
  const toml::table top = parseToml(text, name);
  top_ = readLayer(top, "override", name);
  const toml::node* overrides = top.get("override");
  if (overrides == nullptr) return;
  if (!overrides->is_array_of_tables()) {
    refuse(name, overrides->source().begin.line, "begin each override with [[override]]");
  }
  for (const toml::node& node : *overrides->as_array()) {
    const toml::table& table = *node.as_table();
    overrides_.push_back({readPatterns(table, name), readLayer(table, "match", name)});
  }
}

void SettingsFile::applyTo(Settings& settings, std::string_view relative_path) const {
  top_.applyTo(settings);
  const auto matches = [&](const std::string& glob) { return matchesGlob(glob, relative_path); };
  for (const Override& entry : overrides_) {
    if (std::ranges::any_of(entry.patterns, matches)) entry.layer.applyTo(settings);
  }
}

SettingsResolver::SettingsResolver(SettingsLayer flags, fs::path root,
                                   const std::optional<fs::path>& file)
    : flags_(std::move(flags)), root_(std::move(root)) {
  if (file) given_ = file->empty() ? nullptr : load((working_folder_ / *file).lexically_normal());
}

std::shared_ptr<const SettingsResolver::Found> SettingsResolver::load(const fs::path& path) const {
  const fs::path shown = path.lexically_proximate(working_folder_);
  if (InputFile(shown).size() > kMaxFileBytes) {
    refuse(shown.native(), 1, "a settings file may hold at most 1 MiB");
  }
  const Array<uint8_t> bytes = readFile(shown);
  return std::make_shared<Found>(
      path, SettingsFile(std::string(bytes.begin(), bytes.end()), shown.native()));
}

std::shared_ptr<const SettingsResolver::Found> SettingsResolver::nearestTo(const fs::path& folder) {
  if (const auto known = by_folder_.find(folder); known != by_folder_.end()) return known->second;
  std::shared_ptr<const Found> found;
  if (std::error_code unreadable; fs::exists(folder / kSettingsFileName, unreadable)) {
    found = load(folder / kSettingsFileName);
  } else if (folder.has_relative_path()) {
    found = nearestTo(folder.parent_path());
  }
  return by_folder_[folder] = found;
}

SettingsResolver::Resolved SettingsResolver::resolve(const fs::path& model) {
  const fs::path path = (working_folder_ / model).lexically_normal();
  std::shared_ptr<const Found> found = given_ ? *given_ : nearestTo(path.parent_path());
  if (!found && !given_) {
    found = nearestTo(working_folder_);
    if (found && found->path.parent_path() != working_folder_) found = nullptr;
  }
  Resolved result;
  if (found) {
    found->content.applyTo(result.settings,
                           path.lexically_relative(found->path.parent_path()).native());
    result.file = found->path.lexically_proximate(working_folder_);
  }
  flags_.applyTo(result.settings);
  result.settings.import.root = root_;
  return result;
}

}  // namespace meshbake
