#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "batch/settings.hpp"

namespace meshbake {

inline constexpr std::string_view kSettingsFileName = "meshbake.toml";

/// `*`, `?` and `[a-z]` match within a name and `**` across folders. A pattern with no slash
/// matches a name at any depth, and one that matches a folder matches all below it.
bool matchesGlob(std::string_view pattern, std::string_view relative_path);

/// The content of a meshbake.toml.
class SettingsFile {
 public:
  /// Throws Error of kind kUsage with `name` and the line.
  SettingsFile(std::string_view text, std::string_view name);

  /// Applies the top level, then each override that matches, in the file's order.
  void applyTo(Settings& settings, std::string_view relative_path) const;

 private:
  struct Override {
    std::vector<std::string> patterns;
    SettingsLayer layer;
  };
  SettingsLayer top_;
  std::vector<Override> overrides_;
};

/// Finds each model's settings: the defaults, then its meshbake.toml, then the flags. That file is
/// the nearest at or above the model's folder, or else the one in the working folder.
class SettingsResolver {
 public:
  /// A `file` stands in for the search; an empty one means no file at all.
  SettingsResolver(SettingsLayer flags, std::filesystem::path root,
                   const std::optional<std::filesystem::path>& file);

  struct Resolved {
    Settings settings;
    std::filesystem::path file;  ///< Empty if there is none.
  };
  Resolved resolve(const std::filesystem::path& model);

 private:
  struct Found {
    std::filesystem::path path;  ///< Absolute.
    SettingsFile content;
  };
  std::shared_ptr<const Found> load(const std::filesystem::path& path) const;
  std::shared_ptr<const Found> nearestTo(const std::filesystem::path& folder);

  SettingsLayer flags_;
  std::filesystem::path root_;
  std::filesystem::path working_folder_ = std::filesystem::current_path();
  std::optional<std::shared_ptr<const Found>> given_;
  std::unordered_map<std::string, std::shared_ptr<const Found>> by_folder_;
};

}  // namespace meshbake
