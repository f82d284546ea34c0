#include "settings/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/values.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

using enum SettingGroup;
using Text = std::string_view;

constexpr Text kPresets = "nvidia|nvidia-84|nvidia-40|amd|amd-64";
constexpr std::array<std::array<uint32_t, 2>, 5> kPresetLimits = {
    {{64, 126}, {64, 84}, {64, 40}, {128, 128}, {64, 64}}};

// Each in the order of its enum.
constexpr Text kStrategies = "grow|scan|spatial";
constexpr Text kEfforts = "normal|max";
constexpr Text kCompressions = "zstd|none";
constexpr Text kNormalModes = "keep|flat|smooth";

void assignPreset(Settings& settings, Text text) {
  const auto [vertices, triangles] = kPresetLimits.at(parseChoice(text, kPresets));
  settings.bake.max_vertices = vertices;
  settings.bake.max_triangles = triangles;
}

void assignAttributes(Settings& settings, Text text) {
  settings.bake.attributes.clear();
  if (text == "all") return;
  for (const Text name : split(text, ',')) settings.bake.attributes.emplace_back(name);
}

std::string showAttributes(const Settings& settings) {
  const auto& names = settings.bake.attributes;
  return names.empty() ? "all" : fmt::to_string(fmt::join(names, ","));
}

// Rows of the table, by kind of value. Part is a member of Settings, and Field a member of that.

template <auto Part, auto Field>
std::string show(const Settings& settings) {
  return fmt::to_string(settings.*Part.*Field);
}

template <auto Part, auto Field>
constexpr Setting switchRow(SettingGroup group, Text name, Text help) {
  const auto assign = [](Settings& to, Text text) { to.*Part.*Field = parseSwitch(text); };
  return {group, name, "", help, assign, show<Part, Field>};
}

template <auto Part, auto Field, int Least, int Most>
constexpr Setting countRow(SettingGroup group, Text name, Text help) {
  const auto assign = [](Settings& to, Text text) {
    to.*Part.*Field = static_cast<uint32_t>(parseCount(text, Least, Most));
  };
  return {group, name, "N", help, assign, show<Part, Field>};
}

template <auto Part, auto Field, int Most>
constexpr Setting numberRow(SettingGroup group, Text name, Text value, Text help) {
  const auto assign = [](Settings& to, Text text) {
    to.*Part.*Field = static_cast<float>(parseNumber(text, 0, Most));
  };
  return {group, name, value, help, assign, show<Part, Field>};
}

template <auto Part, auto Field, const Text& Choices>
constexpr Setting choiceRow(SettingGroup group, Text name, Text help) {
  const auto assign = [](Settings& to, Text text) {
    auto& field = to.*Part.*Field;
    field = static_cast<std::remove_reference_t<decltype(field)>>(parseChoice(text, Choices));
  };
  const auto choice = [](const Settings& from) {
    return std::string(split(Choices, '|').at(static_cast<size_t>(from.*Part.*Field)));
  };
  return {group, name, Choices, help, assign, choice};
}

constexpr auto kBake = &Settings::bake;
constexpr auto kImport = &Settings::import;
constexpr int kLargestStep = 1'000'000'000;

constexpr std::array kSettings = {
    Setting{kMeshlets, "preset", kPresets,
            "Vertex and triangle limits for a GPU family: 64/126, 64/84, 64/40, 128/128 or 64/64",
            assignPreset, nullptr},
    countRow<kBake, &BakeOptions::max_vertices, 3, 256>(kMeshlets, "max-vertices",
                                                        "Vertices per meshlet, 3 to 256"),
    countRow<kBake, &BakeOptions::max_triangles, 1, 256>(kMeshlets, "max-triangles",
                                                         "Triangles per meshlet, 1 to 256"),
    choiceRow<kBake, &BakeOptions::strategy, kStrategies>(
        kMeshlets, "strategy", "grow suits mesh shaders, scan is quickest, spatial suits rays"),
    numberRow<kBake, &BakeOptions::cone_weight, 1>(
        kMeshlets, "cone-weight", "W", "0 makes the roundest meshlets, 1 the narrowest cones"),
    switchRow<kBake, &BakeOptions::keep_order>(
        kMeshlets, "keep-order", "Skip the cache optimizer, for CAD data already in strip order"),
    switchRow<kBake, &BakeOptions::lod>(kMeshlets, "lod", "Build a crack-free cluster hierarchy"),
    choiceRow<kBake, &BakeOptions::effort, kEfforts>(
        kMeshlets, "effort", "max takes longer, for fewer meshlets and a smaller pack"),

    Setting{kAttributes, "attributes", "LIST",
            "Which to keep, with commas between: position, normal, tangent, uv or uvN, color or "
            "colorN, joints, weights, morph",
            assignAttributes, showAttributes},
    choiceRow<kImport, &ImportOptions::normals, kNormalModes>(
        kAttributes, "normals", "Keep the model's normals, or generate new ones"),
    numberRow<kImport, &ImportOptions::crease_degrees, 180>(
        kAttributes, "crease-angle", "DEGREES", "Smooth normals leave sharper edges hard"),
    switchRow<kImport, &ImportOptions::tangents>(
        kAttributes, "tangents", "Generate MikkTSpace tangents for meshes that have none"),

    numberRow<kBake, &BakeOptions::position_step, kLargestStep>(
        kPrecision, "position-step", "S",
        "Spacing of the position grid in mesh units; 0 chooses one for each mesh"),
    countRow<kBake, &BakeOptions::normal_bits, 4, 16>(
        kPrecision, "normal-bits",
        "Bits per octahedral component of normals and tangents, 4 to 16"),
    numberRow<kBake, &BakeOptions::uv_step, kLargestStep>(kPrecision, "uv-step", "S",
                                                          "Spacing of the UV grid"),
    switchRow<kBake, &BakeOptions::lossless>(kPrecision, "lossless", "Keep every float exactly"),
    choiceRow<kBake, &BakeOptions::compression, kCompressions>(
        kPrecision, "compression",
        "none writes buffers that can be mapped and uploaded as they are"),

    Setting{kBudgets, "budget-triangles", "N", "The most triangles that a pack may store",
            [](Settings& to, Text text) { to.budgets.triangles = parseCount(text); }, nullptr},
    Setting{kBudgets, "budget-bytes", "SIZE", "The largest size of a pack, such as 1.5MB",
            [](Settings& to, Text text) { to.budgets.bytes = parseBytes(text); }, nullptr},
    Setting{kBudgets, "budget-fill", "PERCENT", "The least that meshlets may be filled on average",
            [](Settings& to, Text text) { to.budgets.fill = parseNumber(text, 0, 100); }, nullptr},
    Setting{kBudgets, "budget-position-error", "E",
            "The farthest that a position may move, in mesh units",
            [](Settings& to, Text text) {
              to.budgets.position_error = parseNumber(text, 0, kLargestStep);
            },
            nullptr},
};

}  // namespace

std::span<const Setting> allSettings() {
  return kSettings;
}

void SettingsLayer::set(std::string_view name, std::string_view text) {
  const Setting* setting = std::ranges::find(kSettings, name, &Setting::name);
  if (setting == kSettings.end()) {
    std::array<Text, kSettings.size()> names;
    std::ranges::transform(kSettings, names.begin(), &Setting::name);
    throw Error(ErrorKind::kUsage,
                fmt::format("{}: no such setting{}", name, suggestion(name, names)));
  }
  try {
    Settings trial;
    setting->assign(trial, text);
    checkOptions(trial.bake);
  } catch (const Error& error) {
    throw Error(ErrorKind::kUsage, fmt::format("{}: {}", name, error.what()));
  }
  const auto place =
      std::ranges::upper_bound(values_, setting, {}, [](const auto& value) { return value.first; });
  values_.emplace(place, setting, text);
}

void SettingsLayer::applyTo(Settings& settings) const {
  for (const auto& [setting, text] : values_) setting->assign(settings, text);
}

std::string packSettingsText(const Settings& settings) {
  std::string text;
  for (const Setting& setting : kSettings) {
    if (setting.show != nullptr) text += setting.show(settings) + ' ';
  }
  return text;
}

}  // namespace meshbake
