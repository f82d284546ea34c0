#include "settings_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "meshbake/error.hpp"
#include "platform/paths.hpp"

namespace meshbake::cli {

std::vector<Option> withSettings(std::vector<Option> options,
                                 std::initializer_list<SettingGroup> groups) {
  constexpr std::array<std::string_view, 7> kTitles = {
      "Batches", "Scene", "Meshlets", "Attributes", "Precision and size", "Extras", "Budgets"};
  for (const SettingGroup group : groups) {
    for (const Setting& setting : allSettings()) {
      if (setting.group != group) continue;
      std::string help(setting.help);
      if (setting.show != nullptr && !setting.value.empty() && !setting.takesPatterns()) {
        help += fmt::format(" (default: {})", setting.show({}));
      }
      options.push_back({setting.name, std::string(setting.value), help, 0,
                         kTitles.at(static_cast<size_t>(group))});
    }
  }
  options.insert(
      options.end(),
      {{"root", "DIR",
        "The folder under which a model's other files must lie (default: the working "
        "folder if the model is inside it, else the folder that is named or the model's own)",
        0, "General"},
       {"config", "FILE", "Take settings from this file, not the nearest meshbake.toml", 0,
        "General"},
       {"no-config", "", "Take no settings from a file", 0, "General"}});
  return options;
}

SettingsResolver settingsResolver(const Arguments& arguments, SettingsLayer given) {
  try {
    for (const Setting& setting : allSettings()) {
      for (const std::string& text : arguments.texts(setting.name)) given.set(setting.name, text);
    }
  } catch (const Error& error) {
    failUsage(fmt::format("--{}", error.what()));
  }
  std::optional<std::filesystem::path> file;
  if (arguments.has("config")) file = arguments.text("config");
  if (arguments.flag("no-config")) file = "";
  return {std::move(given), arguments.text("root"), file};
}

ModelSettings settingsFor(const Arguments& arguments, const std::filesystem::path& model,
                          std::string_view recorded) {
  return settingsResolver(arguments, recordedSettings(recorded)).resolve(textOf(model));
}

}  // namespace meshbake::cli
