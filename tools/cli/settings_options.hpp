#pragma once

// The bake settings as options, for every command that reads a model.

#include <filesystem>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "command.hpp"
#include "settings/settings_file.hpp"

namespace meshbake::cli {

/// `options`, then the settings of `groups`, --root, --config and --no-config. A command that only
/// imports needs kScene and kAttributes alone.
std::vector<Option> withSettings(std::vector<Option> options,
                                 std::initializer_list<SettingGroup> groups = {
                                     SettingGroup::kScene, SettingGroup::kMeshlets,
                                     SettingGroup::kAttributes, SettingGroup::kPrecision});

/// The flags are added to `given`.
SettingsResolver settingsResolver(const Arguments& arguments, SettingsLayer given = {});

/// The settings of one model: the defaults, then its meshbake.toml, then those that its pack has
/// `recorded`, then the flags.
ModelSettings settingsFor(const Arguments& arguments, const std::filesystem::path& model,
                          std::string_view recorded = "");

}  // namespace meshbake::cli
