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
#include "batch/record.hpp"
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

std::vector<const SettingsLayer*> SettingsFile::layersFor(std::string_view relative_path) const {
  std::vector<const SettingsLayer*> layers = {&top_};
  const auto matches = [&](const std::string& glob) { return matchesGlob(glob, relative_path); };
  for (const Override& entry : overrides_) {
    if (std::ranges::any_of(entry.patterns, matches)) layers.push_back(&entry.layer);
  }
  return layers;
}

SettingsResolver::SettingsResolver(SettingsLayer flags, fs::path root,
                                   const std::optional<fs::path>& file)
    : flags_(std::move(flags)), root_(std::move(root)) {
  if (file) given_ = file->empty() ? nullptr : load((working_folder_ / *file).lexically_normal());
}

const SettingsResolver::Source* SettingsResolver::load(const fs::path& path) {
  if (const auto known = sources_.find(path); known != sources_.end()) return &known->second;
  const fs::path shown = path.lexically_proximate(working_folder_);
  if (stampOf(path.c_str()).size > kMaxFileBytes) {
    refuse(shown.native(), 1, "a settings file may hold at most 1 MiB");
  }
  SettingsFile content(asText(readFile(path)), shown.native());
  return &sources_.emplace(path, Source{path, std::move(content)}).first->second;
}

const SettingsResolver::Source* SettingsResolver::sourceFor(const fs::path& folder) {
  if (given_) return *given_;
  const auto holdsOne = [](const fs::path& place) {
    return stampOf((place / kSettingsFileName).c_str()).exists();
  };
  fs::path place = folder;
  while (place.has_relative_path() && !holdsOne(place)) place = place.parent_path();
  if (!holdsOne(place)) place = working_folder_;
  return holdsOne(place) ? load(place / kSettingsFileName) : nullptr;
}

const ModelSettings& SettingsResolver::resolve(std::string_view model) {
  const std::string_view spelled = folderOf(model);
  auto known = folders_.find(spelled);
  if (known == folders_.end()) {
    const fs::path folder = (working_folder_ / spelled).lexically_normal().parent_path();
    Folder found{sourceFor(folder), ""};
    if (found.source != nullptr && folder != found.source->path.parent_path()) {
      found.prefix = folder.lexically_relative(found.source->path.parent_path()) / "";
    }
    known = folders_.emplace(spelled, found).first;
  }
  const auto& [source, prefix] = known->second;
  std::vector<const SettingsLayer*> layers;
  if (source != nullptr) {
    layers = source->content.layersFor(prefix + std::string(model.substr(spelled.size())));
  }
  const auto [place, is_new] = resolved_.try_emplace(std::move(layers));
  ModelSettings& settings = place->second;
  if (is_new) {
    for (const SettingsLayer* layer : place->first) layer->applyTo(settings);
    flags_.applyTo(settings);
    settings.import.root = root_;
    settings.text = packSettingsText(settings);
    const Budgets& budgets = settings.budgets;
    settings.digest =
        digestOf(record(settings.text, root_.native(), budgets.triangles.value_or(UINT64_MAX),
                        budgets.bytes.value_or(UINT64_MAX), budgets.fill.value_or(0),
                        budgets.position_error.value_or(-1)));
    if (source != nullptr) settings.file = source->path;
  }
  return settings;
}

}  // namespace meshbake
