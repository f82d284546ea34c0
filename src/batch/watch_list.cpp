#include "batch/watch_list.hpp"

#include <filesystem>
#include <string>
#include <string_view>

#include "base/values.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

class WatchListBuilder {
 public:
  /// `folder` is empty or ends in a slash.
  void addFolder(std::string_view folder) { namesIn(folder).emplace(); }

  /// Without `may_be_link`, the file is known to be none.
  void addFile(std::string_view path, bool may_be_link = true) {
    const std::string_view folder = folderOf(path);
    const std::string_view name = path.substr(folder.size());
    std::set<std::string>& names = namesIn(folder);
    if (!names.contains("")) names.emplace(name == "." ? "" : name);
    if (std::error_code error; may_be_link && fs::is_symlink(path, error)) {
      const fs::path target = fs::path(folder) / fs::read_symlink(path, error);
      // Links may form a ring.
      if (followed_.insert(target.lexically_normal()).second && !error &&
          fs::status(path, error).type() != fs::file_type::none) {
        addFile(target.generic_string());
      }
    }
  }

  WatchList take() { return std::move(list_); }

 private:
  /// A folder that is new to the list brings those above it, where it may appear or be replaced,
  /// and where settings are looked for.
  std::set<std::string>& namesIn(std::string_view spelled) {
    const std::string_view folder = spelled.empty() ? std::string_view(working_folder_) : spelled;
    if (const auto known = list_.find(folder); known != list_.end()) return known->second;
    std::set<std::string>& names = list_[std::string(folder)];
    names.emplace(kSettingsFileName);
    if (const std::string_view above = folder.substr(0, folder.size() - 1); !above.empty()) {
      const std::string_view name = above.substr(folderOf(above).size());
      if (name == "." || name == "..") {
        namesIn(folderOf(above));
        namesIn((fs::absolute(folder).lexically_normal() / "").generic_string());
      } else {
        addFile(above);
      }
    }
    return names;
  }

  const std::string working_folder_ = (fs::current_path() / "").generic_string();
  WatchList list_;
  std::set<fs::path> followed_;
};

}  // namespace

WatchList watchListOf(const Plan& plan, std::span<const Outcome> outcomes,
                      const std::string& config) {
  WatchListBuilder list;
  for (const std::string& folder : plan.scanned_folders) list.addFolder(folder);
  list.addFile(config.empty() ? kSettingsFileName : config);
  std::set<std::string_view> settings_files;
  for (const Job& job : plan.jobs) {
    if (!job.settings->file.empty() && settings_files.insert(job.settings->file).second) {
      list.addFile(job.settings->file);
    }
    list.addFile(job.input);
    if (!plan.is_single) list.addFolder(folderOf(job.output));
    list.addFile(job.output, false);
  }
  for (const Outcome& outcome : outcomes) {
    for (const auto* files : {&outcome.files, &outcome.textures, &outcome.images}) {
      for (const StampedFile& file : *files) {
        if (file.path != outcome.input) list.addFile(file.path);
      }
    }
  }
  return list.take();
}

}  // namespace meshbake
