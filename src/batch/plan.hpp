#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "reports/shard.hpp"
#include "settings/settings_file.hpp"

namespace meshbake {

struct Job {
  std::string input, output;
  const ModelSettings* settings = nullptr;
  std::string error;  ///< Set if `input` is a folder that cannot be listed.
};

struct Plan {
  std::vector<Job> jobs;  ///< In the order of their outputs.
  /// Whether the output is one named file, rather than a folder of packs.
  bool is_single = false;
};

/// Finds the models and names their packs, and writes nothing. Throws Error if two models would
/// share a pack or a pack would replace a model.
///
/// A folder's content is mirrored in `output`, less names that begin with a dot. Shards depend only
/// on the packs' names within `output`, and their sizes differ by at most one.
Plan planBake(std::span<const std::string> inputs, const std::string& output, Shard shard,
              SettingsResolver& resolver);

/// Throws Error of kind kUsage if `path`, which is about to be written, is named like a source.
void refuseSourceName(const std::string& path);

}  // namespace meshbake
