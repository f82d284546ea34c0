#pragma once

#include <string>
#include <vector>

#include "settings/settings_file.hpp"

namespace meshbake {

/// A warning for each pattern that matches no model: none that the resolver was asked about, and
/// none on disk, which another run may bake. Only with `searches_trees` are whole trees read for
/// that; without, a pattern passes if the folders that it starts with exist.
std::vector<std::string> idlePatternWarnings(const SettingsResolver& resolver, bool searches_trees);

}  // namespace meshbake
