#pragma once

// Every setting of a bake, defined once for flags, meshbake.toml, help, cache keys, the checks
// of BakeOptions and the text that a pack records.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "meshbake/bake.hpp"
#include "meshbake/import.hpp"

namespace meshbake {

/// What a pack may cost. Budgets judge a pack and never change its bytes.
struct Budgets {
  std::optional<uint64_t> triangles;
  std::optional<uint64_t> bytes;
  std::optional<double> fill;  ///< The least, in percent.
  std::optional<double> position_error;
  std::optional<uint64_t> placed_triangles;
  std::optional<uint64_t> materials;
  std::optional<uint64_t> gpu_bytes;
  std::optional<double> world_error;

  /// Those that are not set count as values that no budget has.
  static auto members(const Budgets& self) {
    return std::tuple(self.triangles.value_or(UINT64_MAX), self.bytes.value_or(UINT64_MAX),
                      self.fill.value_or(-1), self.position_error.value_or(-1),
                      self.placed_triangles.value_or(UINT64_MAX),
                      self.materials.value_or(UINT64_MAX), self.gpu_bytes.value_or(UINT64_MAX),
                      self.world_error.value_or(-1));
  }
};

/// Which models a batch bakes, and what becomes of the packs of those that are gone.
struct BatchSettings {
  std::vector<std::string> exclude;
  std::vector<std::string> preferred_extensions;  ///< In lower case, with their dots.
  bool prune = false;
};

/// What is written beside a pack.
struct OutputOptions {
  bool images = false;
};

struct Settings {
  ImportOptions import;
  BakeOptions bake;
  Budgets budgets;
  OutputOptions output;
  BatchSettings batch;
};

enum class SettingGroup : uint8_t {
  kBatch,
  kScene,
  kMeshlets,
  kAttributes,
  kPrecision,
  kExtras,
  kBudgets
};

/// Whether MbInfo::settings holds a setting.
enum class InPack : uint8_t {
  kNever,
  kAlways,
  kIfChanged,
  kIfImported,  ///< If it is changed, by way of BakeOptions::import_settings.
};

struct Setting {
  SettingGroup group;
  std::string_view name;   ///< The flag without its dashes, and the key in meshbake.toml.
  std::string_view value;  ///< A placeholder, or the choices as `a|b`; empty for a switch.
  std::string_view help;
  void (*assign)(Settings&, std::string_view text);
  /// The value as `assign` takes it; patterns as escaped words with spaces between. Null for a
  /// setting that only stands for others, or changes no pack.
  std::string (*show)(const Settings&);
  InPack in_pack = InPack::kNever;

  /// Whether it holds a list of patterns, to which each value adds. An empty one clears the list.
  [[nodiscard]] bool takesPatterns() const { return value == "PATTERN"; }
};

/// In the order in which they are applied, so a preset comes before the limits, and in which
/// packs record them.
std::span<const Setting> allSettings();

/// Null if there is none of that name.
const Setting* findSetting(std::string_view name);

/// The settings that one source gives: the flags, or one table of a meshbake.toml.
class SettingsLayer {
 public:
  /// Throws Error of kind kUsage for an unknown name, suggesting the nearest, or a bad value.
  void set(std::string_view name, std::string_view text);
  void applyTo(Settings& settings) const;
  /// Appends the name and the text of each setting, in the order in which they apply.
  void listIn(std::vector<std::string>& words) const;

 private:
  std::vector<std::pair<const Setting*, std::string>> values_;
};

/// Text that differs between two settings whenever their packs may.
std::string packSettingsText(const Settings& settings);

/// The options as MbInfo::settings records them.
std::string describeOptions(const BakeOptions& options);

/// For BakeOptions::import_settings.
std::string describeImport(const ImportOptions& options);

/// What MbInfo::settings records, less the names and values that this version does not know.
SettingsLayer recordedSettings(std::string_view text);

}  // namespace meshbake
