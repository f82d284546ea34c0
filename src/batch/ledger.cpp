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
#include "processes/folder_lock.hpp"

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

/// Whether a path stays under the folder that it starts from, as one from a scan does.
bool leadsDown(std::string_view path) {
  return !path.empty() && path[0] != '/' && path[0] != '.' &&
         path.find("/.") == std::string_view::npos;
}

/// After the first line come `tree PATH` and its `HASH I/N MODEL`. Other lines are passed over.
Ledger parseLedger(std::string_view text) {
  Ledger ledger;
  TreeEntries* tree = nullptr;
  while (!text.empty()) {
    std::string_view line = takeLine(text);
    const std::string_view first = takeWord(line);
    const std::string_view second = takeWord(line);
    if (first == "tree") tree = &ledger[unescapeWord(second)];
    const std::string model = unescapeWord(takeWord(line));
    const size_t slash = second.find('/');
    const auto number = parseInteger<uint64_t>(second.substr(0, slash));
    const auto count = parseInteger<uint64_t>(second.substr(slash + 1));
    if (tree == nullptr || !number || !count || !leadsDown(model)) continue;
    tree->try_emplace(tree->end(), packName(model),
                      LedgerEntry{model, std::string(first), {*number, *count}});
  }
  return ledger;
}

std::string ledgerText(const Ledger& ledger) {
  std::string text(kFirstLine);
  for (const auto& [tree, entries] : ledger) {
    if (!entries.empty()) text += fmt::format("tree {}\n", escapeWord(tree));
    for (const auto& [pack, entry] : entries) {
      fmt::format_to(std::back_inserter(text), "{} {}/{} {}\n", entry.hash, entry.shard.number,
                     entry.shard.count, escapeWord(entry.model));
    }
  }
  return text;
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
    const std::string path = folder_ + std::string(kLedgerName);
    const bool is_first = !stampOf(path.c_str()).exists();
    const Array<uint8_t> old = is_first ? Array<uint8_t>() : readFile(path);
    if (!old.empty() && !asText(old).starts_with(trim(kFirstLine))) {
      throw Error(ErrorKind::kInputOutput, path + ": not a ledger of this version; delete it");
    }
    ledger_ = parseLedger(asText(old));
    for (const std::string& tree : plan_.trees) {
      trees_[tree] = &ledger_[fs::proximate(tree, folder_).generic_string()];
    }
    const size_t old_count = entryCount();
    const bool any_new = enter(outcomes);
    forgetWhatMoved();
    std::set<const TreeEntries*> settled;
    for (const auto& [tree, entries] : trees_) {
      if (!settled.insert(entries).second) continue;
      std::erase_if(*entries, [&](const auto& item) {
        return !item.second.is_current && !settle(tree, item.first, item.second, result);
      });
    }
    const auto prunes = [](const Job& job) { return job.settings->batch.prune; };
    if (is_first || std::ranges::any_of(plan_.jobs, prunes)) listUnknown(result.orphans.unknown);
    if (any_new || entryCount() != old_count) writeFile(path, asBytes(ledgerText(ledger_)));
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

  /// A tree that has moved, or a checkout that is gone, has no claim on a pack that is now ours.
  void forgetWhatMoved() {
    for (auto& [tree, entries] : ledger_) {
      if (!isGone(folder_ + tree)) continue;
      std::erase_if(entries, [&](const auto& item) {
        return std::ranges::any_of(trees_, [&](const auto& ours) {
          return &entries != ours.second && ours.second->contains(item.first);
        });
      });
    }
  }

  /// Those of the plan's models, baked or not, from the ledger's folder.
  const std::set<std::string_view>& plannedPacks() {
    if (planned_.empty()) {
      const auto add = [&](std::string_view pack) { planned_.insert(pack.substr(folder_.size())); };
      for (const Job& job : plan_.jobs) add(job.output);
      std::ranges::for_each(plan_.other_outputs, add);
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
    if (namesakes_.empty()) {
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
    const auto [first, last] = namesakes_.equal_range(leaf(pack));
    return std::any_of(first, last, [&](const auto& item) {
      const auto& [name, model] = item.second;
      std::error_code absent;
      return fs::equivalent(folder_ + name, folder_ + pack, absent) &&
             (model.empty() || !isGone(model));
    });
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
            !leadsDown(name) ||
            (item->is_directory(absent) && fs::exists(item->path() / kLedgerName, absent))) {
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
  std::multimap<std::string, Namesake> namesakes_;  ///< By the last name of the pack, folded.
};

}  // namespace

LedgerResult updateLedger(const Plan& plan, std::span<const Outcome> outcomes,
                          SettingsResolver& resolver) {
  LedgerResult result;
  if (plan.trees.empty() || !stampOf(plan.output_folder.c_str()).exists()) return result;
  const FolderLock lock(plan.output_folder);
  try {
    LedgerUpdate(plan, resolver).run(outcomes, result);
  } catch (const std::runtime_error& error) {
    result.warnings.push_back(fmt::format("orphaned packs may go unnoticed: {}", error.what()));
  }
  return result;
}

}  // namespace meshbake
