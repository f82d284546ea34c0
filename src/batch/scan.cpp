#include "batch/scan.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <cstdint>
#include <optional>
#include "meshbake/import.hpp"
#include "platform/files.hpp"
#include "platform/folders.hpp"

namespace meshbake {
namespace {

struct Listing {
  std::vector<std::string> models, links;
  std::vector<std::pair<std::string, Listing*>> folders;
  bool holds_links = false;  ///< At any depth.
  bool is_visited = false;
  bool is_being_read = false;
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
    const std::optional<platform::FolderContent> content = platform::listFolder(path);
    if (!content) {
      std::string cause = platform::lastError();
      Listing& unreadable = unreadable_[path];
      unreadable.error = std::move(cause);
      return unreadable;
    }
    const auto [place, is_new] = listings_.try_emplace(content->identity);
    Listing& listing = place->second;
    if (!is_new) return listing;
    for (const std::string& name : content->others) {
      if (isModelFile(name)) listing.models.push_back(name);
    }
    for (const std::string& name : content->links_to_folders) listing.links.push_back(name + '/');
    listing.holds_links = !listing.links.empty();
    listing.is_being_read = true;
    for (const std::string& name : content->folders) {
      Listing& below = list(path + name + '/');
      // A file server shows its links as folders, and one may lead back up.
      if (below.is_being_read) {
        listing.links.push_back(name + '/');
      } else {
        listing.folders.emplace_back(name + '/', &below);
      }
      listing.holds_links |= below.is_being_read || below.holds_links;
    }
    listing.is_being_read = false;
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
  std::map<std::pair<uint64_t, uint64_t>, Listing> listings_;
  std::map<std::string, Listing> unreadable_;
  std::vector<std::string> links_;  ///< Those to follow next.
  FolderScan scan_;
};

}  // namespace

FolderScan scanFolder(const std::string& folder) {
  return Scanner(folder).run();
}

}  // namespace meshbake
