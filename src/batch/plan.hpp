#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/output_guard.hpp"
#include "reports/shard.hpp"
#include "settings/settings_file.hpp"

namespace meshbake {

struct Job {
  std::string input, output;
  const ModelSettings* settings = nullptr;
  std::string error;      ///< Set if `input` is a folder that cannot be listed.
  std::string root = {};  ///< For ImportOptions::root, unless the user gives one.
};

struct Plan {
  std::vector<Job> jobs;  ///< In the order of their outputs.
  /// Whether the output is one named file, rather than a folder of packs.
  bool is_single = false;
  bool names_folder = false;  ///< Whether an input is a folder.
  std::vector<std::string> warnings;
};

/// Finds the models and names their packs, and writes nothing. Throws Error if two models would
/// share a pack or a pack would replace a model.
///
/// What scanFolder() finds in a folder is mirrored in `output`. Shards depend only
/// on the packs' names within `output`, and their sizes differ by at most one.
Plan planBake(std::span<const std::string> inputs, const std::string& output, Shard shard,
              SettingsResolver& resolver);

FileKind packKind();

/// Throws Error of kind kUsage if `path`, which is about to be written, is named like a source.
void refuseSourceName(const std::string& path);

}  // namespace meshbake
