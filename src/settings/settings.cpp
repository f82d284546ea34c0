#include "settings/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/attribute_names.hpp"
#include "base/names.hpp"
#include "base/values.hpp"
#include "format/format.hpp"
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
constexpr Text kCompressions = "zstd|none|packed";
constexpr Text kNormalModes = "keep|flat|smooth";
constexpr Text kSides = "keep|single|double";

void assignPreset(Settings& settings, Text text) {
  const auto [vertices, triangles] = kPresetLimits.at(parseChoice(text, kPresets));
  settings.bake.max_vertices = vertices;
  settings.bake.max_triangles = triangles;
}

void checkAttributeName(Text name) {
  if (isAttributeName(name)) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("'{}' is none of position, normal, tangent, uv, uv0, uv1..., color, "
                          "color0..., joints, weights, morph and custom",
                          name));
}

void assignAttributes(Settings& settings, Text text) {
  settings.bake.attributes.clear();
  if (text == "all") return;
  for (const Text name : split(text, ',')) {
    checkAttributeName(name);
    settings.bake.attributes.emplace_back(name);
  }
}

std::string showAttributes(const Settings& settings) {
  const auto& names = settings.bake.attributes;
  return names.empty() ? "all" : fmt::to_string(fmt::join(names, ","));
}

/// Within these, a step and its inverse are both normal floats, with room to spare.
constexpr double kLeastPositionStep = 1e-30, kMostPositionStep = 1e18;
/// A finer step would take the UVs of one tile past 32 bits.
constexpr double kLeastUvStep = 1e-9;

void assignPositionStep(Settings& settings, Text text) {
  const bool is_auto = text == "auto" || parseNumber(text, 0, kMostPositionStep) == 0;
  settings.bake.position_step =
      is_auto ? 0 : static_cast<float>(parseNumber(text, kLeastPositionStep, kMostPositionStep));
}

std::string showPositionStep(const Settings& settings) {
  const float step = settings.bake.position_step;
  return step == 0 ? "auto" : fmt::to_string(step);
}

/// From a few meshlets up to far more than a page's 65,536 triangles take.
constexpr uint64_t kLeastPageSize = 4 << 10, kMostPageSize = 64 << 20;

void assignPageSize(Settings& settings, Text text) {
  const uint64_t bytes = text == "auto" ? 0 : parseBytes(text);
  if (text != "auto" && (bytes < kLeastPageSize || bytes > kMostPageSize)) {
    throw Error(ErrorKind::kUsage, fmt::format("'{}' is not auto or from 4KiB to 64MiB", text));
  }
  settings.bake.page_size = static_cast<uint32_t>(bytes);
}

std::string showPageSize(const Settings& settings) {
  return settings.bake.page_size == 0 ? "auto" : fmt::to_string(settings.bake.page_size);
}

void assignUvStep(Settings& settings, Text text) {
  settings.bake.uv_step = static_cast<float>(parseNumber(text, kLeastUvStep, 1));
}

void addPattern(std::vector<std::string>& patterns, Text text) {
  if (text.empty()) {
    patterns.clear();
  } else if (std::ranges::find(patterns, text) == patterns.end()) {
    patterns.emplace_back(text);
  }
}

std::string showSkippedNodes(const Settings& settings) {
  std::vector<std::string> words = settings.import.skip_nodes;
  std::ranges::transform(words, words.begin(), escapeWord);
  return fmt::to_string(fmt::join(words, " "));
}

void assignPreferredFormats(Settings& settings, Text text) {
  settings.batch.preferred_extensions.clear();
  for (const Text word : split(text, ',')) {
    const Text name = trim(word);
    const std::string extension = (name.starts_with('.') ? "" : ".") + lowerCase(name);
    if (!isModelFile("model" + extension)) {
      throw Error(
          ErrorKind::kUsage,
          fmt::format("expected the extensions of models, such as glb,fbx, not '{}'", name));
    }
    settings.batch.preferred_extensions.push_back(extension);
  }
}

// Rows of the table, by kind of value. Part is a member of Settings, and Field a member of that.

constexpr auto kBake = &Settings::bake;
constexpr auto kImport = &Settings::import;

template <auto Part>
constexpr InPack kInPack =
    std::is_same_v<decltype(Part), BakeOptions Settings::*> ? InPack::kAlways : InPack::kNever;

template <auto Part, auto Field>
std::string show(const Settings& settings) {
  return fmt::to_string(settings.*Part.*Field);
}

template <auto Part, auto Field>
constexpr Setting switchRow(SettingGroup group, Text name, Text help) {
  const auto assign = [](Settings& to, Text text) { to.*Part.*Field = parseSwitch(text); };
  return {group, name, "", help, assign, show<Part, Field>, kInPack<Part>};
}

template <auto Part, auto Field, int Least, int Most>
constexpr Setting countRow(SettingGroup group, Text name, Text help) {
  const auto assign = [](Settings& to, Text text) {
    to.*Part.*Field = static_cast<uint32_t>(parseCount(text, Least, Most));
  };
  return {group, name, "N", help, assign, show<Part, Field>, kInPack<Part>};
}

template <auto Part, auto Field, int Most>
constexpr Setting numberRow(SettingGroup group, Text name, Text value, Text help) {
  const auto assign = [](Settings& to, Text text) {
    to.*Part.*Field = static_cast<float>(parseNumber(text, 0, Most));
  };
  return {group, name, value, help, assign, show<Part, Field>, kInPack<Part>};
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
  return {group, name, Choices, help, assign, choice, kInPack<Part>};
}

constexpr Setting recordedIfChanged(Setting row) {
  row.in_pack = InPack::kIfChanged;
  return row;
}

constexpr Setting recordedIfImported(Setting row) {
  row.in_pack = InPack::kIfImported;
  return row;
}

constexpr int kMostPerMeshlet = format::kMaxMeshletSize;

constexpr std::array kSettings = {
    Setting{kBatch, "exclude", "PATTERN",
            "Leave out the models and folders that match, such as 'wip' or '*_old.*'; may repeat",
            [](Settings& to, Text text) { addPattern(to.batch.exclude, text); }, nullptr},
    Setting{kBatch, "prefer-formats", "LIST",
            "Of models that would share a pack, bake the first in this order, such as glb,fbx",
            assignPreferredFormats, nullptr},
    Setting{kBatch, "prune", "", "Delete the packs that were baked from models that are gone",
            [](Settings& to, Text text) { to.batch.prune = parseSwitch(text); }, nullptr},

    Setting{kScene, "skip-nodes", "PATTERN",
            "Leave out the nodes that match, such as 'UCX_*', and all below them; may repeat",
            [](Settings& to, Text text) { addPattern(to.import.skip_nodes, text); },
            showSkippedNodes, InPack::kIfImported},
    recordedIfImported(switchRow<kImport, &ImportOptions::skip_hidden>(
        kScene, "skip-hidden", "Leave out hidden nodes and all below them")),
    recordedIfImported(choiceRow<kImport, &ImportOptions::sidedness, kSides>(
        kScene, "sidedness",
        "Make every material single-sided or double-sided; only the first get cone culling")),

    Setting{kMeshlets, "preset", kPresets,
            "Vertex and triangle limits for a GPU family: 64/126, 64/84, 64/40, 128/128 or 64/64",
            assignPreset, nullptr},
    countRow<kBake, &BakeOptions::max_vertices, 3, kMostPerMeshlet>(
        kMeshlets, "max-vertices", "Vertices per meshlet, 3 to 256"),
    countRow<kBake, &BakeOptions::max_triangles, 1, kMostPerMeshlet>(
        kMeshlets, "max-triangles", "Triangles per meshlet, 1 to 256"),
    choiceRow<kBake, &BakeOptions::strategy, kStrategies>(
        kMeshlets, "strategy", "grow suits mesh shaders, scan is quickest, spatial suits rays"),
    numberRow<kBake, &BakeOptions::cone_weight, 1>(
        kMeshlets, "cone-weight", "W", "0 makes the roundest meshlets, 1 the narrowest cones"),
    switchRow<kBake, &BakeOptions::keep_order>(
        kMeshlets, "keep-order", "Skip the cache optimizer, for CAD data already in strip order"),

    Setting{kAttributes, "attributes", "LIST",
            "Which to keep, with commas between: position, normal, tangent, uv or uvN, color or "
            "colorN, joints, weights, morph, custom",
            assignAttributes, showAttributes, InPack::kAlways},
    choiceRow<kImport, &ImportOptions::normals, kNormalModes>(
        kAttributes, "normals", "Keep the model's normals, or generate new ones"),
    numberRow<kImport, &ImportOptions::crease_degrees, 180>(
        kAttributes, "crease-angle", "DEGREES", "Smooth normals leave sharper edges hard"),
    switchRow<kImport, &ImportOptions::tangents>(
        kAttributes, "tangents", "Generate MikkTSpace tangents for meshes that have none"),
    switchRow<kImport, &ImportOptions::linear_colors>(
        kAttributes, "linear-colors",
        "Take vertex colours as linear, where the format's custom is sRGB: all but glTF"),

    Setting{kPrecision, "position-step", "S",
            "Spacing of the position grid in mesh units; auto or 0 chooses one for each mesh",
            assignPositionStep, showPositionStep, InPack::kAlways},
    countRow<kBake, &BakeOptions::normal_bits, 4, 16>(
        kPrecision, "normal-bits",
        "Bits per octahedral component of normals and tangents, 4 to 16"),
    Setting{kPrecision, "uv-step", "S", "Spacing of the UV grid", assignUvStep,
            show<kBake, &BakeOptions::uv_step>, InPack::kAlways},
    switchRow<kBake, &BakeOptions::lossless>(kPrecision, "lossless", "Keep every float exactly"),
    switchRow<kBake, &BakeOptions::lod>(kMeshlets, "lod", "Build a crack-free cluster hierarchy"),
    recordedIfChanged(switchRow<kBake, &BakeOptions::lock_borders>(
        kMeshlets, "lock-borders",
        "With --lod, keep open borders in place at every level, for tiles in separate packs")),
    choiceRow<kBake, &BakeOptions::effort, kEfforts>(
        kMeshlets, "effort", "max takes longer, for fewer meshlets and a smaller pack"),
    choiceRow<kBake, &BakeOptions::compression, kCompressions>(
        kPrecision, "compression",
        "none and packed write pages that are uploaded as they lie; packed takes half the memory"),
    Setting{
        kPrecision, "page-size", "SIZE",
        "The most GPU memory of a page, for a pool of fixed slots; auto is 128KiB with --lod or "
        "packed pages",
        assignPageSize, showPageSize, InPack::kIfChanged},
    switchRow<&Settings::output, &OutputOptions::images>(
        kExtras, "images",
        "Write each referenced or embedded image beside the pack, and refer to those copies"),
    recordedIfChanged(switchRow<kBake, &BakeOptions::triangle_ids>(
        kExtras, "triangle-ids",
        "Store each triangle's index in its source primitive, for picking and physics")),

    Setting{kBudgets, "budget-triangles", "N", "The most triangles that a pack may store",
            [](Settings& to, Text text) { to.budgets.triangles = parseCount(text); }, nullptr},
    Setting{kBudgets, "budget-placed-triangles", "N",
            "The most triangles that a model may draw, counting every instance",
            [](Settings& to, Text text) { to.budgets.placed_triangles = parseCount(text); },
            nullptr},
    Setting{kBudgets, "budget-materials", "N", "The most materials that a model may use",
            [](Settings& to, Text text) { to.budgets.materials = parseCount(text); }, nullptr},
    Setting{kBudgets, "budget-gpu-bytes", "SIZE", "The most GPU memory that a pack may take",
            [](Settings& to, Text text) { to.budgets.gpu_bytes = parseBytes(text); }, nullptr},
    Setting{kBudgets, "budget-bytes", "SIZE", "The largest size of a pack, such as 1.5MB",
            [](Settings& to, Text text) { to.budgets.bytes = parseBytes(text); }, nullptr},
    Setting{kBudgets, "budget-fill", "PERCENT", "The least that meshlets may be filled on average",
            [](Settings& to, Text text) { to.budgets.fill = parseNumber(text, 0, 100); }, nullptr},
    Setting{kBudgets, "budget-position-error", "E",
            "The farthest that a position may move, in mesh units",
            [](Settings& to, Text text) {
              to.budgets.position_error = parseNumber(text, 0, kMostPositionStep);
            },
            nullptr},
    Setting{kBudgets, "budget-world-error", "E", "The same in world units, as the model is placed",
            [](Settings& to, Text text) {
              to.budgets.world_error = parseNumber(text, 0, kMostPositionStep);
            },
            nullptr},
};

/// The `key=value` pairs that a pack records of the import's settings, or of the others.
std::vector<std::string> recordedPairs(const Settings& settings, bool of_import) {
  std::vector<std::string> pairs;
  for (const Setting& setting : kSettings) {
    if (setting.in_pack == InPack::kNever) continue;
    if ((setting.in_pack == InPack::kIfImported) != of_import) continue;
    const std::string value = setting.show(settings);
    if (setting.in_pack != InPack::kAlways && value == setting.show({})) continue;
    for (const Text word : split(value, ' ')) {
      pairs.push_back(fmt::format("{}={}", setting.name, word));
    }
  }
  return pairs;
}

}  // namespace

std::span<const Setting> allSettings() {
  return kSettings;
}

const Setting* findSetting(std::string_view name) {
  const auto found = std::ranges::find(kSettings, name, &Setting::name);
  return found == kSettings.end() ? nullptr : &*found;
}

void SettingsLayer::set(std::string_view name, std::string_view text) {
  const Setting* setting = findSetting(name);
  if (setting == nullptr) {
    std::array<Text, kSettings.size()> names;
    std::ranges::transform(kSettings, names.begin(), &Setting::name);
    throw Error(ErrorKind::kUsage,
                fmt::format("{}: no such setting{}", name, suggestion(name, names)));
  }
  try {
    Settings trial;
    setting->assign(trial, text);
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

void SettingsLayer::listIn(std::vector<std::string>& words) const {
  for (const auto& [setting, text] : values_)
    words.insert(words.end(), {std::string(setting->name), text});
}

std::string packSettingsText(const Settings& settings) {
  std::string text;
  for (const Setting& setting : kSettings) {
    if (setting.show != nullptr) text += setting.show(settings) + ' ';
  }
  return text;
}

void checkOptions(const BakeOptions& options) {
  const Settings given = {{}, options, {}, {}, {}};
  for (const Setting& setting : kSettings) {
    if (setting.in_pack == InPack::kNever || setting.in_pack == InPack::kIfImported) continue;
    try {
      // As one text, the list would pass with `all` in it, or a name that holds a comma.
      if (setting.name == "attributes") {
        std::ranges::for_each(options.attributes, checkAttributeName);
      }
      Settings trial;
      setting.assign(trial, setting.show(given));
    } catch (const Error& error) {
      std::string field(setting.name);
      std::ranges::replace(field, '-', '_');
      throw Error(ErrorKind::kUsage, fmt::format("BakeOptions::{}: {}", field, error.what()));
    }
  }
}

std::string describeOptions(const BakeOptions& options) {
  std::vector<std::string> pairs = recordedPairs({{}, options, {}, {}, {}}, false);
  if (!options.import_settings.empty()) pairs.push_back(options.import_settings);
  return fmt::to_string(fmt::join(pairs, " "));
}

std::string describeImport(const ImportOptions& options) {
  return fmt::to_string(fmt::join(recordedPairs({options, {}, {}, {}, {}}, true), " "));
}

SettingsLayer recordedSettings(std::string_view text) {
  SettingsLayer layer;
  while (!text.empty()) {
    const Text pair = takeWord(text);
    const size_t equals = pair.find('=');
    try {
      layer.set(pair.substr(0, equals), decodePercents(pair.substr(equals + 1)));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a later version wrote it.
    }
  }
  return layer;
}

}  // namespace meshbake
