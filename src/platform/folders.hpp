#pragma once

// Paths here are UTF-8.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "platform/handle.hpp"

namespace meshbake::platform {

/// Follows links.
bool isFolder(const std::string& path);

struct FolderContent {
  /// The same under all of a folder's names.
  std::pair<uint64_t, uint64_t> identity;
  std::vector<std::string> folders, links_to_folders, others;
};

/// `path` ends in a slash. Names that begin with a dot are left out. See lastError() on failure.
std::optional<FolderContent> listFolder(const std::string& path);

/// The existing paths that match, by the system's rules for wildcards.
std::vector<std::string> pathsMatching(const std::string& pattern);

/// While one lives, other processes wait for theirs on the same folder. It holds nothing if the
/// folder is missing or its file system has no locks.
class FolderLock {
 public:
  explicit FolderLock(const std::string& folder);

 private:
  Handle handle_;
};

}  // namespace meshbake::platform
