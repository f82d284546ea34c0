#pragma once

// Every setting of a bake, defined once for flags, meshbake.toml, help, cache keys, the checks
// of BakeOptions and the text that a pack records.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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
};

enum class SettingGroup : uint8_t { kMeshlets, kAttributes, kPrecision, kExtras, kBudgets };

/// Whether MbInfo::settings holds a setting. Only the fields of BakeOptions can be there.
enum class InPack : uint8_t { kNever, kAlways, kIfChanged };

struct Setting {
  SettingGroup group;
  std::string_view name;   ///< The flag without its dashes, and the key in meshbake.toml.
  std::string_view value;  ///< A placeholder, or the choices as `a|b`; empty for a switch.
  std::string_view help;
  void (*assign)(Settings&, std::string_view text);
  /// The value as `assign` takes it. Null for a setting that only stands for others.
  std::string (*show)(const Settings&);
  InPack in_pack = InPack::kNever;
};

/// In the order in which they are applied, so a preset comes before the limits, and in which
/// packs record them.
std::span<const Setting> allSettings();

/// The settings that one source gives: the flags, or one table of a meshbake.toml.
class SettingsLayer {
 public:
  /// Throws Error of kind kUsage for an unknown name, suggesting the nearest, or a bad value.
  void set(std::string_view name, std::string_view text);
  void applyTo(Settings& settings) const;

 private:
  std::vector<std::pair<const Setting*, std::string>> values_;
};

/// Text that differs between two settings whenever their packs may.
std::string packSettingsText(const Settings& settings);

/// The options as MbInfo::settings records them.
std::string describeOptions(const BakeOptions& options);

}  // namespace meshbake
