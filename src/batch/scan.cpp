#include "batch/scan.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <utility>

#include "meshbake/import.hpp"

namespace meshbake {
namespace {

struct Listing {
  std::vector<std::string> models, links;
  std::vector<std::pair<std::string, Listing*>> folders;
  bool holds_links = false;  ///< At any depth.
  bool is_visited = false;
  std::string error;
};

class Scanner {
 public:
  explicit Scanner(std::string top) : top_(std::move(top)) {}

  FolderScan run() {
    for (links_ = {""}; !links_.empty();) {
      std::ranges::sort(links_);
      for (const std::string& link : std::exchange(links_, {})) {
        if (!visit(list(top_ + link), link, link)) scan_.skipped_links.push_back(link);
      }
    }
    return std::move(scan_);
  }

 private:
  /// Reads a folder and the real ones below it, each once.
  Listing& list(const std::string& path) {
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
    struct stat status = {};
    if (!folder || fstat(dirfd(folder.get()), &status) != 0) {
      const char* cause = std::strerror(errno);
      Listing& unreadable = unreadable_[path];
      unreadable.error = cause;
      return unreadable;
    }
    const auto [place, is_new] = listings_.try_emplace({status.st_dev, status.st_ino});
    Listing& listing = place->second;
    if (!is_new) return listing;
    while (const dirent* entry = readdir(folder.get())) {
      const std::string name = entry->d_name;
      if (name[0] == '.') continue;
      const auto isFolder = [&](int flags) {
        return entry->d_type != DT_REG &&
               fstatat(dirfd(folder.get()), name.c_str(), &status, flags) == 0 &&
               S_ISDIR(status.st_mode);
      };
      if (entry->d_type == DT_DIR || isFolder(AT_SYMLINK_NOFOLLOW)) {
        listing.folders.emplace_back(name + '/', &list(path + name + '/'));
        listing.holds_links |= listing.folders.back().second->holds_links;
      } else if (isFolder(0)) {
        listing.links.push_back(name + '/');
        listing.holds_links = true;
      } else if (isModelFile(name)) {
        listing.models.push_back(name);
      }
    }
    return listing;
  }

  /// Returns false if the folder has been found before and may not be again.
  bool visit(Listing& listing, const std::string& path, const std::string& link) {
    if (std::exchange(listing.is_visited, true) && listing.holds_links) return false;
    scan_.folders.push_back(path);
    if (!listing.error.empty()) scan_.items.push_back({path, link, listing.error});
    for (const std::string& name : listing.models) scan_.items.push_back({path + name, link, ""});
    for (const std::string& name : listing.links) links_.push_back(path + name);
    for (const auto& [name, folder] : listing.folders) visit(*folder, path + name, link);
    return true;
  }

  std::string top_;
  std::map<std::pair<dev_t, ino_t>, Listing> listings_;
  std::map<std::string, Listing> unreadable_;
  std::vector<std::string> links_;  ///< Those to follow next.
  FolderScan scan_;
};

}  // namespace

FolderScan scanFolder(const std::string& folder) {
  return Scanner(folder).run();
}

}  // namespace meshbake
