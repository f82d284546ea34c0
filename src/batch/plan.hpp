#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "base/output_guard.hpp"
#include "reports/shard.hpp"
#include "settings/settings_file.hpp"

namespace meshbake {

struct Job {
  std::string input, output;
  const ModelSettings* settings = nullptr;
  /// Set if `input` is a folder that cannot be listed, or would share its pack with another model.
  std::string error;
  std::string root = {};    ///< For ImportOptions::root, unless the user gives one.
  size_t name_offset = 0;   ///< Where name() begins.
  bool is_in_tree = false;  ///< Whether a folder was named, and not the model itself.

  /// See Outcome::name.
  [[nodiscard]] std::string_view name() const {
    return std::string_view(input).substr(name_offset);
  }

  /// All but the settings.
  static auto members(auto& self) {
    return std::tie(self.input, self.output, self.error, self.root, self.name_offset,
                    self.is_in_tree);
  }
};

struct Plan {
  std::vector<Job> jobs;  ///< In the order of their outputs.
  /// Whether the output is one named file, rather than a folder of packs.
  bool is_single = false;
  Shard shard;
  std::string division;  ///< See Report::division.
  /// Each of these folders ends in a slash.
  std::string output_folder;
  std::vector<std::string> trees;        ///< The inputs that are folders.
  std::vector<std::string> empty_trees;  ///< Those of them that hold no model.
  std::vector<std::string> scanned_folders;
  /// The packs of the models that are excluded or passed over.
  std::vector<std::string> other_outputs;
  std::vector<std::string> outputs_of_other_shards;
  size_t excluded = 0;
  size_t passed_over = 0;  ///< Models that gave way to one in a preferred format.
  std::vector<std::string> warnings;
};

/// Finds the models and names their packs, and writes nothing. Throws Error if a pack would replace
/// a model.
///
/// What scanFolder() finds in a folder is mirrored in `output`. Shards depend only on the packs'
/// names within `output`, the models' files and which of them get LOD.
Plan planBake(std::span<const std::string> inputs, const std::string& output, Shard shard,
              SettingsResolver& resolver);

/// The model's path with the extension of a pack.
std::string packName(std::string_view model);

/// Whether one of BatchSettings::exclude matches a model. It may start at the folder that was
/// named, where `name` does, or at the working folder.
bool excludes(std::string_view pattern, const std::string& model, std::string_view name);

/// Whether `inner` is `outer` or lies under it. Both are canonical.
bool encloses(const std::filesystem::path& outer, const std::filesystem::path& inner);

FileKind packKind();

/// Throws Error of kind kUsage if `path`, which is about to be written, is named like a source.
void refuseSourceName(const std::string& path);

}  // namespace meshbake
