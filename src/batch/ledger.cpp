#include "batch/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <utility>

#include "base/names.hpp"
#include "base/values.hpp"
#include "platform/folders.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFirstLine = "meshbake ledger 1: where each pack here came from\n";

struct LedgerEntry {
  std::string model;  ///< From the top of its tree.
  std::string hash;
  Shard shard;
  bool is_current = false;  ///< Whether this run has just entered it.
};

/// By the pack's path from the ledger's folder.
using TreeEntries = std::map<std::string, LedgerEntry, std::less<>>;
/// By the tree's path from there, so that a project may move as a whole.
using Ledger = std::map<std::string, TreeEntries>;

/// Whether a path is one that a scan can give, and so stays under the folder that it starts from.
bool leadsDown(std::string_view path) {
  return !path.empty() && path[0] != '/' && path[0] != '.' &&
         path.find("/.") == std::string_view::npos && path.find('\0') == std::string_view::npos &&
         (!kIsWindows || path.find_first_of("\\:") == std::string_view::npos);
}

std::string ledgerName(Shard shard) {
  if (shard.count == 1) return std::string(kLedgerName);
  return fmt::format("{}-{}-of-{}", kLedgerName, shard.number, shard.count);
}

/// The shards that have a file of the ledger in the folder, by its name.
std::map<std::string, Shard> ledgerFilesIn(const fs::path& folder) {
  std::map<std::string, Shard> files;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with(kLedgerName)) continue;
    const std::vector<std::string_view> parts = split(name, '-');
    Shard shard;
    if (parts.size() == 5) {
      shard = {parseInteger<uint64_t>(parts[2]).value_or(0),
               parseInteger<uint64_t>(parts[4]).value_or(0)};
    }
    if (name == ledgerName(shard)) files.emplace(name, shard);
  }
  return files;
}

/// After the first line come `tree PATH` and its `HASH MODEL`. Other lines are passed over.
void readLedger(const std::string& path, Shard shard, Ledger& ledger) {
  const Array<uint8_t> bytes = readFile(path);
  std::string_view text = asText(bytes);
  if (!text.empty() && trim(takeLine(text)) != trim(kFirstLine)) {
    throw Error(ErrorKind::kInputOutput, path + ": not a ledger of this version; delete it");
  }
  for (TreeEntries* tree = nullptr; !text.empty();) {
    std::string_view line = takeLine(text);
    const std::string_view first = takeWord(line);
    const std::string name = decodePercents(takeWord(line));
    if (first == "tree") {
      tree = &ledger[name];
    } else if (tree != nullptr && leadsDown(name)) {
      tree->try_emplace(tree->end(), packName(name), LedgerEntry{name, std::string(first), shard});
    }
  }
}

/// By the name of the file.
std::map<std::string, std::string> ledgerTexts(const Ledger& ledger) {
  std::map<std::string, std::string> texts;
  for (const auto& [tree, entries] : ledger) {
    std::set<const std::string*> begun;
    for (const auto& [pack, entry] : entries) {
      std::string& text = texts.try_emplace(ledgerName(entry.shard), kFirstLine).first->second;
      if (begun.insert(&text).second) text += fmt::format("tree {}\n", escapeWord(tree));
      fmt::format_to(std::back_inserter(text), "{} {}\n", entry.hash, escapeWord(entry.model));
    }
  }
  return texts;
}

/// Whether the file is known not to exist. Behind a folder that cannot be read, or a link to a
/// drive that is away, it may.
bool isGone(fs::path path) {
  std::error_code error;
  const auto is_missing = [&] {
    return fs::symlink_status(path, error).type() == fs::file_type::not_found;
  };
  if (!is_missing()) return false;
  while (path.has_relative_path() && is_missing()) path = path.parent_path();
  return path.empty() || fs::exists(path, error);
}

class LedgerUpdate {
 public:
  LedgerUpdate(const Plan& plan, SettingsResolver& resolver)
      : plan_(plan), resolver_(resolver), folder_(plan.output_folder) {}

  void run(std::span<const Outcome> outcomes, LedgerResult& result) {
    const std::map<std::string, Shard> files = ledgerFilesIn(folder_);
    for (const auto& [name, shard] : files) readLedger(folder_ + name, shard, ledger_);
    for (const std::string& tree : plan_.trees) {
      trees_[tree] = &ledger_[fs::proximate(tree, folder_).generic_string()];
    }
    const size_t old_count = entryCount();
    const bool any_new = enter(outcomes);
    const bool any_moved = forgetWhatMoved();
    std::set<const TreeEntries*> settled;
    for (const auto& [tree, entries] : trees_) {
      if (!settled.insert(entries).second) continue;
      std::erase_if(*entries, [&](const auto& item) {
        return !item.second.is_current && !settle(tree, item.first, item.second, result);
      });
    }
    if (plan_.shard.count > 1 && files.size() == 1) warnOfPacksHandedOver(result.warnings);
    const auto prunes = [](const Job& job) { return job.settings->batch.prune; };
    if (files.empty() || any_moved || std::ranges::any_of(plan_.jobs, prunes)) {
      listUnknown(result.orphans.unknown);
    }
    if (!any_new && entryCount() == old_count) return;
    const std::map<std::string, std::string> texts = ledgerTexts(ledger_);
    for (const auto& [name, text] : texts) updateFile(folder_ + name, asBytes(text));
    for (const auto& [name, shard] : files) {
      if (!texts.contains(name)) fs::remove(folder_ + name);
    }
  }

 private:
  [[nodiscard]] size_t entryCount() const {
    size_t count = 0;
    for (const auto& [tree, entries] : ledger_) count += entries.size();
    return count;
  }

  /// Returns whether that changed any entry.
  bool enter(std::span<const Outcome> outcomes) {
    bool any_new = false;
    // Jobs and entries are in one order, so each entry is found beside the last.
    const TreeEntries* last_tree = nullptr;
    TreeEntries::iterator place;
    for (size_t i = 0; i < outcomes.size(); ++i) {
      const Job& job = plan_.jobs[i];
      if (!job.is_in_tree || !outcomes[i].succeeded()) continue;
      TreeEntries* tree =
          trees_.find(std::string_view(job.input).substr(0, job.name_offset))->second;
      const auto hint = std::exchange(last_tree, tree) == tree ? std::next(place) : tree->begin();
      place = tree->try_emplace(hint, job.output.substr(folder_.size()));
      LedgerEntry& entry = place->second;
      if (entry.model != job.name() || entry.hash != outcomes[i].hash ||
          entry.shard != plan_.shard) {
        entry = {std::string(job.name()), outcomes[i].hash, plan_.shard};
        any_new = true;
      }
      entry.is_current = true;
    }
    return any_new;
  }

  /// A tree that is gone, and some of whose packs are now ours, has moved or was another checkout.
  /// That is too little to delete its other packs by, so they become unknown. Returns whether
  /// there was one.
  bool forgetWhatMoved() {
    const auto is_ours = [&](const auto& item) {
      return std::ranges::any_of(
          trees_, [&](const auto& ours) { return ours.second->contains(item.first); });
    };
    return 0 < std::erase_if(ledger_, [&](const auto& tree) {
             const auto is_it = [&](const auto& ours) { return ours.second == &tree.second; };
             return std::ranges::none_of(trees_, is_it) && isGone(folder_ + tree.first) &&
                    std::ranges::any_of(tree.second, is_ours);
           });
  }

  /// Those of the plan's models, baked or not, from the ledger's folder.
  const std::set<std::string_view>& plannedPacks() {
    if (planned_.empty()) {
      const auto add = [&](std::string_view pack) { planned_.insert(pack.substr(folder_.size())); };
      for (const Job& job : plan_.jobs) add(job.output);
      std::ranges::for_each(plan_.other_outputs, add);
      std::ranges::for_each(plan_.outputs_of_other_shards, add);
    }
    return planned_;
  }

  /// An entry from a run with another count of shards goes to one of these, by its name.
  [[nodiscard]] bool isOurShard(std::string_view pack, Shard shard) const {
    const Shard ours = plan_.shard;
    return ours.number ==
           (shard.count == ours.count ? shard.number : digestOf(pack)[0] % ours.count + 1);
  }

  /// Whether a model that exists has this file for its pack, in another tree or by another name:
  /// through a link to a folder, or in other letter case.
  bool isNeeded(const std::string& pack) {
    const auto leaf = [](std::string_view path) { return foldCase(lastName(path)); };
    if (!std::exchange(has_namesakes_, true)) {
      for (const std::string_view name : plannedPacks()) {
        namesakes_.emplace(leaf(name), Namesake{std::string(name), ""});
      }
      for (const auto& [tree, entries] : ledger_) {
        for (const auto& [name, entry] : entries) {
          if (entry.is_current) continue;
          namesakes_.emplace(leaf(name),
                             Namesake{name, fmt::format("{}{}/{}", folder_, tree, entry.model)});
        }
      }
    }
    // Each is looked at once, since a library may hold thousands of models named scene.gltf.
    const std::string key = leaf(pack);
    const auto inode = [&](const std::string& name) {
      return stampOf((folder_ + name).c_str()).inode;
    };
    while (const auto namesake = namesakes_.extract(key)) {
      const auto& [name, model] = namesake.mapped();
      if (model.empty() || !isGone(model)) needed_.emplace(key, inode(name));
    }
    return needed_.contains({key, inode(pack)});
  }

  /// Why not even `prune` deletes this orphan, or nothing.
  [[nodiscard]] std::string_view reasonToKeep(const std::string& tree,
                                              const std::string& path) const {
    if (std::ranges::count(plan_.empty_trees, tree) > 0) {
      return "its models' folder holds none at all, like a drive that is not mounted";
    }
    if (!encloses(fs::canonical(folder_), fs::canonical(fs::path(path).parent_path()))) {
      return "it lies behind a link that leaves the output folder";
    }
    return "";
  }

  /// Deals with an entry that this run has not renewed, and returns whether it stays.
  bool settle(const std::string& tree, const std::string& pack, const LedgerEntry& entry,
              LedgerResult& result) {
    if (!isOurShard(pack, entry.shard)) return true;
    const std::string path = folder_ + pack;
    const std::string model = tree + entry.model;
    if (isGone(path)) return false;
    const BatchSettings& settings = resolver_.resolve(model).batch;
    if (std::ranges::any_of(settings.exclude, [&](const std::string& pattern) {
          return excludes(pattern, model, entry.model);
        })) {
      result.orphans.excluded.push_back(path);
      return true;
    }
    if (!isGone(model) || plannedPacks().contains(pack) || isNeeded(pack)) return true;
    if (!settings.prune) {
      result.orphans.left.push_back(path);
      return true;
    }
    try {
      if (const std::string_view reason = reasonToKeep(tree, path); !reason.empty()) {
        result.warnings.push_back(fmt::format("{}: not deleted, since {}", path, reason));
        result.orphans.left.push_back(path);
        return true;
      }
      if (!fs::is_regular_file(fs::symlink_status(path)) ||
          hexOf(digestOf(asText(readFile(path)))) != entry.hash) {
        return false;
      }
      fs::remove(path);
    } catch (const std::runtime_error& error) {
      result.errors.push_back(fmt::format("{}: not deleted: {}", path, error.what()));
      result.orphans.left.push_back(path);
      return true;
    }
    result.orphans.deleted.push_back(path);
    return false;
  }

  /// For a folder that no other shard writes to. Such a pack will not be renewed here, and could
  /// replace the new one when the shards' folders are copied together.
  void warnOfPacksHandedOver(std::vector<std::string>& warnings) const {
    std::vector<std::string_view> paths;
    for (const std::string_view path : plan_.outputs_of_other_shards) {
      const auto wrote_it = [&](const auto& tree) {
        const auto entry = tree.second->find(path.substr(folder_.size()));
        return entry != tree.second->end() && entry->second.shard == plan_.shard;
      };
      if (std::ranges::any_of(trees_, wrote_it)) paths.push_back(path);
    }
    if (paths.empty()) return;
    warnings.push_back(fmt::format(
        "{}{}: now baked by another shard; if that has a folder of its own, delete the old here",
        paths[0], paths.size() > 1 ? " and " + formatCount(paths.size() - 1, "other pack") : ""));
  }

  void listUnknown(std::vector<std::string>& paths) {
    if (plan_.shard.number != 1) return;
    std::error_code error;
    for (fs::recursive_directory_iterator
             item(folder_, fs::directory_options::skip_permission_denied, error),
         end;
         !error && item != end; item.increment(error)) {
      const std::string path = item->path().generic_string();
      const std::string_view name = std::string_view(path).substr(folder_.size());
      if (!name.ends_with(".mlpk")) {
        if (std::error_code absent;
            !leadsDown(name) || (item->is_directory(absent) && !ledgerFilesIn(*item).empty())) {
          item.disable_recursion_pending();
        }
      } else if (!plannedPacks().contains(name) &&
                 std::ranges::none_of(
                     ledger_, [&](const auto& tree) { return tree.second.contains(name); })) {
        paths.push_back(path);
      }
    }
    std::ranges::sort(paths);
  }

  struct Namesake {
    std::string pack;
    std::string model;  ///< Empty for one of the plan's.
  };

  const Plan& plan_;
  SettingsResolver& resolver_;
  const std::string& folder_;
  Ledger ledger_;
  std::map<std::string, TreeEntries*, std::less<>> trees_;  ///< The plan's, as it spells them.
  std::set<std::string_view> planned_;
  bool has_namesakes_ = false;
  /// By the last name of the pack, folded. Those that have been looked at are taken out.
  std::multimap<std::string, Namesake> namesakes_;
  std::set<std::pair<std::string, uint64_t>> needed_;  ///< Such a name, and the file's inode.
};

}  // namespace

LedgerResult updateLedger(const Plan& plan, std::span<const Outcome> outcomes,
                          SettingsResolver& resolver) {
  LedgerResult result;
  if (plan.trees.empty() || !stampOf(plan.output_folder.c_str()).exists()) return result;
  const platform::FolderLock lock(plan.output_folder);
  try {
    LedgerUpdate(plan, resolver).run(outcomes, result);
  } catch (const std::runtime_error& error) {
    result.warnings.push_back(fmt::format("orphaned packs may go unnoticed: {}", error.what()));
  }
  return result;
}

}  // namespace meshbake
