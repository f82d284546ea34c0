#include "batch/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "base/digest.hpp"
#include "base/names.hpp"
#include "base/parallel.hpp"
#include "base/record.hpp"
#include "base/values.hpp"
#include "batch/scan.hpp"
#include "batch/sharding.hpp"
#include "format/format.hpp"
#include "import/estimate.hpp"
#include "meshbake/error.hpp"
#include "meshbake/import.hpp"
#include "platform/folders.hpp"
#include "platform/paths.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;
using platform::isFolder;

std::string withSlash(const std::string& folder) {
  return folder.ends_with('/') ? folder : folder + '/';
}

/// For the models that were reached through `link` in a named folder: the outermost that holds them
/// of the link's target, the named folder and the working folder. The last is spelled as nothing.
std::string naturalRoot(const std::string& named, const std::string& link) {
  std::error_code unreadable;
  fs::path root = fs::canonical(named + link, unreadable);
  if (const fs::path top = fs::canonical(named, unreadable); encloses(top, root)) root = top;
  return encloses(fs::current_path(), root) ? "" : textOf(root);
}

void addFolder(const std::string& folder, Plan& plan) {
  const std::string& output = plan.output_folder;
  const FolderScan scan = scanFolder(folder);
  plan.trees.push_back(folder);
  if (scan.items.empty()) plan.empty_trees.push_back(folder);
  for (const std::string& path : scan.folders) plan.scanned_folders.push_back(folder + path);
  std::map<std::string, std::string> roots;
  for (const auto& [path, link, error] : scan.items) {
    if (!error.empty()) {
      plan.jobs.push_back({folder + path, output + path, nullptr,
                           fmt::format("{}{}: cannot list: {}", folder, path, error), "",
                           folder.size(), true});
      continue;
    }
    const auto [root, is_new] = roots.try_emplace(link);
    if (is_new) root->second = naturalRoot(folder, link);
    plan.jobs.push_back(
        {folder + path, output + packName(path), nullptr, "", root->second, folder.size(), true});
  }
  if (const size_t count = scan.skipped_links.size(); count > 0) {
    plan.warnings.push_back(fmt::format(
        "{}{}{}: not followed, since that folder is baked under another name and holds links",
        folder, scan.skipped_links[0],
        count > 1 ? " and " + formatCount(count - 1, "other link") : ""));
  }
}

/// Also drops a model that was named twice.
void sortJobs(std::vector<Job>& jobs) {
  std::ranges::sort(jobs, [](const Job& a, const Job& b) {
    const int order = a.output.compare(b.output);
    return order != 0 ? order < 0 : a.input < b.input;
  });
  std::vector<Job> kept;
  kept.reserve(jobs.size());
  for (Job& job : jobs) {
    auto twin = kept.rbegin();
    for (std::error_code absent; twin != kept.rend() && twin->output == job.output; ++twin) {
      if (twin->input == job.input || fs::equivalent(twin->input, job.input, absent)) break;
    }
    if (twin == kept.rend() || twin->output != job.output) {
      kept.push_back(std::move(job));
    } else if (job.is_in_tree && !twin->is_in_tree) {
      *twin = std::move(job);
    }
  }
  jobs = std::move(kept);
}

/// Takes out the jobs that `is_dropped` picks, by their places, and adds their packs to `outputs`.
/// Returns their count.
size_t dropJobs(std::vector<Job>& jobs, std::vector<std::string>& outputs,
                const std::function<bool(size_t)>& is_dropped) {
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (is_dropped(i)) outputs.push_back(std::exchange(jobs[i].output, ""));
  }
  return std::erase_if(jobs, [](const Job& job) { return job.output.empty(); });
}

/// `flagged` are the patterns of the command line. Those of a file have warnings of their own.
void dropExcluded(Plan& plan, std::span<const std::string> flagged) {
  std::set<std::string_view> matched;
  plan.excluded = dropJobs(plan.jobs, plan.other_outputs, [&](size_t i) {
    const Job& job = plan.jobs[i];
    const bool lies_here = !fs::path(job.input).has_root_path() && !job.input.starts_with("..");
    const std::string_view name = job.is_in_tree || !lies_here ? job.name() : job.input;
    bool is_excluded = false;
    for (const std::string& pattern : job.settings->batch.exclude) {
      if (!excludes(pattern, job.input, name)) continue;
      matched.insert(pattern);
      is_excluded = true;
    }
    return is_excluded;
  });
  for (const std::string& pattern : flagged) {
    if (matched.contains(pattern)) continue;
    plan.warnings.push_back(fmt::format("--exclude {} matches no model", pattern));
  }
}

/// Of models that would share a pack, keeps those in the most preferred format, and fails them if
/// they are several. Returns the others.
std::vector<size_t> settleClash(std::vector<Job>& jobs, std::vector<size_t> rivals) {
  const std::vector<std::string>& order = jobs[rivals[0]].settings->batch.preferred_extensions;
  const auto rank = [&](size_t i) { return std::ranges::find(order, extensionOf(jobs[i].input)); };
  std::ranges::stable_sort(rivals, {}, rank);
  const auto losers = std::ranges::upper_bound(rivals, rank(rivals[0]), {}, rank);
  const std::span<const size_t> best(rivals.begin(), losers);
  for (const size_t i : best.size() > 1 ? best : best.first(0)) {
    // Of many, the next is named, so that each is once.
    const Job& other = jobs[i == best.back() ? best[0] : *std::ranges::upper_bound(best, i)];
    jobs[i].error = fmt::format(
        "{} and {} would both be baked to {}{}; rename or exclude one{}", jobs[i].input,
        other.input, jobs[i].output,
        other.output == jobs[i].output ? "" : " where letter case does not count, as on Windows",
        extensionOf(other.input) == extensionOf(jobs[i].input) ? "" : ", or set --prefer-formats");
  }
  return {losers, rivals.end()};
}

void settleClashes(Plan& plan) {
  std::vector<std::pair<Digest, size_t>> keys;
  for (size_t i = 0; i < plan.jobs.size(); ++i) {
    if (plan.jobs[i].error.empty()) keys.emplace_back(digestOf(foldCase(plan.jobs[i].output)), i);
  }
  std::ranges::sort(keys);
  std::vector<bool> has_lost(plan.jobs.size());
  for (size_t begin = 0, end = 0; begin < keys.size(); begin = end) {
    while (end < keys.size() && keys[end].first == keys[begin].first) ++end;
    if (end - begin == 1) continue;
    std::vector<size_t> rivals;
    for (size_t k = begin; k < end; ++k) rivals.push_back(keys[k].second);
    for (const size_t i : settleClash(plan.jobs, std::move(rivals))) has_lost[i] = true;
  }
  plan.passed_over = dropJobs(plan.jobs, plan.other_outputs, [&](size_t i) { return has_lost[i]; });
}

/// In triangles without LOD.
uint64_t weightOf(const Job& job) {
  constexpr uint64_t kCostOfAnyModel = 1000;
  constexpr uint64_t kCostOfLod = 8;
  if (!job.error.empty()) return kCostOfAnyModel;
  return kCostOfAnyModel +
         import::estimateTriangles(job.input) * (job.settings->bake.lod ? kCostOfLod : 1);
}

void keepShard(Plan& plan) {
  constexpr size_t kJobsPerThread = 500;
  std::vector<WeightedModel> models(plan.jobs.size());
  parallelBlocks(models.size(), kJobsPerThread, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const std::string_view pack = plan.jobs[i].output;
      models[i] = {digestOf(pack.substr(plan.output_folder.size())), weightOf(plan.jobs[i])};
    }
  });
  const std::vector<uint32_t> shards =
      assignShards(models, static_cast<uint32_t>(plan.shard.count));
  std::string division = record(plan.shard.count);
  for (size_t i = 0; i < models.size(); ++i) division += record(models[i].name, shards[i]);
  plan.division = hexOf(digestOf(division));
  dropJobs(plan.jobs, plan.outputs_of_other_shards,
           [&](size_t i) { return shards[i] + 1 != plan.shard.number; });
}

}  // namespace

std::string packName(std::string_view model) {
  return std::string(model.substr(0, model.rfind('.'))).append(".mlpk");
}

bool excludes(std::string_view pattern, const std::string& model, std::string_view name) {
  if (matchesGlob(pattern, name)) return true;
  // A bare name is not looked for among the folders above the one that was named.
  if (!isAnchored(pattern)) return false;
  fs::path path = fs::path(model).lexically_normal();
  if (pattern.starts_with('/')) {
    path = fs::absolute(path).lexically_normal().relative_path();
  } else if (pathOf(pattern).has_root_name()) {
    path = fs::absolute(path).lexically_normal();
  } else if (path.is_absolute()) {
    path = path.lexically_relative(fs::current_path());
  }
  return matchesGlob(pattern, path.generic_string());
}

bool encloses(const fs::path& outer, const fs::path& inner) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

FileKind packKind() {
  return {"a pack", [](const fs::path& path) {
            // By its name, a damaged pack counts too.
            return extensionOf(fs::is_symlink(path) ? fs::canonical(path) : path) == ".mlpk" ||
                   headOf(path).starts_with(asText(format::kMagic));
          }};
}

void refuseSourceName(const std::string& path) {
  if (!isModelFile(path) && fs::path(path).filename() != kSettingsFileName) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("{}: an output may not replace an input or be named like one", path));
}

Plan planBake(std::span<const std::string> inputs, const std::string& output, Shard shard,
              SettingsResolver& resolver) {
  Plan plan;
  const bool one_model = inputs.size() == 1 && !isFolder(inputs[0]);
  plan.is_single = one_model && !output.ends_with('/') && !isFolder(output);
  plan.shard = shard;
  if (!plan.is_single) {
    if (output.ends_with(".mlpk") && !isFolder(output)) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("{}: each model gets a pack of its own, so name a folder", output));
    }
    plan.output_folder = withSlash(output.empty() ? "packs" : output);
  }
  if (!isFolder(output)) refuseSourceName(output);
  for (const std::string& input : inputs) {
    if (isFolder(input)) {
      addFolder(withSlash(input), plan);
    } else {
      const size_t offset = folderOf(input).size();
      const std::string pack = plan.output_folder + packName(input.substr(offset));
      plan.jobs.push_back(
          {input, plan.is_single && !output.empty() ? output : pack, nullptr, "", "", offset});
    }
  }
  if (plan.jobs.empty()) {
    throw Error(ErrorKind::kInputOutput,
                fmt::format("{}: holds no model in a format that can be read", inputs[0]));
  }
  sortJobs(plan.jobs);
  for (Job& job : plan.jobs) job.settings = &resolver.resolve(job.input, job.root);
  if (!plan.is_single) dropExcluded(plan, resolver.flags().batch.exclude);
  settleClashes(plan);
  if (shard.count > 1) keepShard(plan);
  return plan;
}

}  // namespace meshbake
