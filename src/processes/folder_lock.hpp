#pragma once

#include <string>

#include "base/descriptor.hpp"

namespace meshbake {

/// While one lives, other processes wait for theirs on the same folder. It holds nothing if the
/// folder is missing or its file system has no locks.
class FolderLock {
 public:
  explicit FolderLock(const std::string& folder);

 private:
  Descriptor folder_;
};

}  // namespace meshbake
