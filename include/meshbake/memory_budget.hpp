#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>

namespace meshbake {

/// The memory that the work on one model may take. No result depends on it.
struct MemoryBudget {
  uint64_t bytes = UINT64_MAX;
  /// A mesh that needs more than `bytes` is worked on alone if it needs no more than this, and
  /// otherwise refused.
  uint64_t most_bytes = 0;
  /// What does not fit waits in a nameless file beside this one, which need not exist: usually the
  /// pack. Empty means the system's temporary folder.
  std::filesystem::path scratch_beside = {};

  [[nodiscard]] uint64_t limit() const { return std::max(bytes, most_bytes); }
};

}  // namespace meshbake
