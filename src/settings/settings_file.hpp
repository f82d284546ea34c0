#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tuple>
#include "base/digest.hpp"
#include "settings/settings.hpp"

namespace meshbake {

inline constexpr std::string_view kSettingsFileName = "meshbake.toml";

/// `*`, `?` and `[a-z]` match within a name and `**` across folders, in either case. A pattern with
/// no slash matches a name at any depth, and one that matches a folder matches all below it.
bool matchesGlob(std::string_view pattern, std::string_view relative_path);

/// Whether a pattern has a slash before its end, and so matches only from the start of a path.
inline bool isAnchored(std::string_view pattern) {
  return pattern.find('/') < pattern.size() - 1;
}

/// One of the patterns of an override or of `exclude`.
struct Pattern {
  std::string text;
  size_t line = 0;
  bool has_matched = false;
};

/// The content of a meshbake.toml.
class SettingsFile {
 public:
  /// Throws Error of kind kUsage with `name` and the line.
  SettingsFile(std::string_view text, std::string_view name);

  /// The layers that apply to a model: the top level, then each override that matches.
  [[nodiscard]] std::vector<const SettingsLayer*> layersFor(std::string_view relative_path);

  /// Those that no path given to layersFor() has matched.
  [[nodiscard]] std::vector<Pattern> unmatchedPatterns() const;

 private:
  struct Override {
    std::vector<Pattern> patterns;
    SettingsLayer layer;
  };
  SettingsLayer top_;
  std::vector<Override> overrides_;
};

/// What a model's settings are made from, in a form that another process can be given.
struct SettingsRecipe {
  std::vector<std::string> words;  ///< See SettingsLayer::listIn().
  std::string root;

  static auto members(auto& self) { return std::tie(self.words, self.root); }
  bool operator==(const SettingsRecipe&) const = default;
};

struct ModelSettings : Settings {
  explicit ModelSettings(SettingsRecipe made_from = {});

  SettingsRecipe recipe;
  std::string file;    ///< The meshbake.toml that they come from, if any.
  std::string text;    ///< See packSettingsText().
  Digest digest = {};  ///< Of all that bears on a bake's outcome, so the budgets and the root too.
};

/// Finds each model's settings: the defaults, then its meshbake.toml, then the flags. That file is
/// the nearest at or above the model's folder, or else the one in the working folder.
class SettingsResolver {
 public:
  /// A `file` stands in for the search; an empty one means no file at all.
  SettingsResolver(SettingsLayer flags, std::filesystem::path root,
                   const std::optional<std::filesystem::path>& file);

  /// Models with the same settings share one object, which lives as long as this. `root` serves
  /// where the resolver was given none.
  const ModelSettings& resolve(std::string_view model, const std::string& root = "");

  /// What the flags alone give.
  [[nodiscard]] Settings flags() const;

  /// By the absolute path of each file that was read, its patterns that have matched no model.
  [[nodiscard]] std::map<std::filesystem::path, std::vector<Pattern>> unmatchedPatterns() const;

 private:
  struct Source {
    std::filesystem::path path;  ///< Absolute.
    SettingsFile content;
  };
  struct Folder {
    Source* source = nullptr;
    std::string prefix;  ///< Its path from the source's folder, with a slash.
  };
  Source* load(const std::filesystem::path& path);
  Source* sourceFor(const std::filesystem::path& folder);

  SettingsLayer flags_;
  std::filesystem::path root_;
  std::filesystem::path working_folder_ = std::filesystem::current_path();
  std::optional<Source*> given_;
  std::map<std::string, Source> sources_;
  std::map<std::string, Folder, std::less<>> folders_;
  std::map<std::pair<std::vector<const SettingsLayer*>, std::string>, ModelSettings> resolved_;
};

}  // namespace meshbake
