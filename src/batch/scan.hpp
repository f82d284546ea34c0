#pragma once

#include <string>
#include <vector>

namespace meshbake {

/// What a folder holds. Paths start at that folder.
struct FolderScan {
  struct Item {
    std::string path;
    std::string link;   ///< The last link to a folder on the way there, if any.
    std::string error;  ///< Set if `path` is a folder that cannot be listed, and no model.
  };
  std::vector<Item> items;
  std::vector<std::string> folders;  ///< All that were read, the top too.
  std::vector<std::string> skipped_links;
};

/// Finds the models under `folder`, which ends in a slash, less names that begin with a dot. Links
/// are followed. A folder with several names is found under each, unless it holds links to folders:
/// then only under the one with the fewest links, since the ways through them grow exponentially.
FolderScan scanFolder(const std::string& folder);

}  // namespace meshbake
