#include "batch/plan.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "base/digest.hpp"
#include "base/values.hpp"
#include "batch/scan.hpp"
#include "format/format.hpp"
#include "meshbake/error.hpp"
#include "meshbake/import.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

bool isFolder(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::string withSlash(const std::string& folder) {
  return folder.ends_with('/') ? folder : folder + '/';
}

std::string packName(std::string_view model_name) {
  return std::string(model_name.substr(0, model_name.rfind('.'))).append(".mlpk");
}

bool encloses(const fs::path& outer, const fs::path& inner) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

/// For the models that were reached through `link` in a named folder: the outermost that holds them
/// of the link's target, the named folder and the working folder. The last is spelled as nothing.
std::string naturalRoot(const std::string& named, const std::string& link) {
  std::error_code unreadable;
  fs::path root = fs::canonical(named + link, unreadable);
  if (const fs::path top = fs::canonical(named, unreadable); encloses(top, root)) root = top;
  return encloses(fs::current_path(), root) ? "" : root.native();
}

void addFolder(const std::string& folder, const std::string& output, Plan& plan) {
  const FolderScan scan = scanFolder(folder);
  std::map<std::string, std::string> roots;
  for (const auto& [path, link, error] : scan.items) {
    if (!error.empty()) {
      plan.jobs.push_back({folder + path, output + path, nullptr,
                           fmt::format("{}{}: cannot list: {}", folder, path, error)});
      continue;
    }
    const auto [root, is_new] = roots.try_emplace(link);
    if (is_new) root->second = naturalRoot(folder, link);
    plan.jobs.push_back({folder + path, output + packName(path), nullptr, "", root->second});
  }
  if (const size_t count = scan.skipped_links.size(); count > 0) {
    plan.warnings.push_back(fmt::format(
        "{}{}{}: not followed, since that folder is baked under another name and holds links",
        folder, scan.skipped_links[0],
        count > 1 ? " and " + formatCount(count - 1, "other link") : ""));
  }
}

/// Sorts the jobs and drops a model that was named twice.
void refuseSharedOutputs(std::vector<Job>& jobs) {
  std::ranges::sort(jobs, [](const Job& a, const Job& b) {
    const int order = a.output.compare(b.output);
    return order != 0 ? order < 0 : a.input < b.input;
  });
  const auto repeats = std::ranges::unique(jobs, [](const Job& a, const Job& b) {
    if (a.output != b.output || !a.error.empty()) return false;
    if (std::error_code absent; a.input == b.input || fs::equivalent(a.input, b.input, absent)) {
      return true;
    }
    throw Error(ErrorKind::kUsage,
                fmt::format("{} and {} would both be baked to {}; rename or move one of them",
                            a.input, b.input, a.output));
  });
  jobs.erase(repeats.begin(), repeats.end());
}

// Equal runs of the models in the order of a hash: large models, which often share a folder, are
// spread out, and a new model moves at most one other across each boundary.
void keepShard(std::vector<Job>& jobs, size_t prefix_length, Shard shard) {
  std::vector<std::pair<Digest, size_t>> order;
  order.reserve(jobs.size());
  for (const Job& job : jobs) {
    order.emplace_back(digestOf(std::string_view(job.output).substr(prefix_length)), order.size());
  }
  std::ranges::sort(order);
  for (size_t rank = 0; rank < order.size(); ++rank) {
    if (rank * shard.count / order.size() + 1 != shard.number) jobs[order[rank].second].output = "";
  }
  std::erase_if(jobs, [](const Job& job) { return job.output.empty(); });
}

}  // namespace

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
  std::string prefix;
  if (!plan.is_single) {
    if (output.ends_with(".mlpk") && !isFolder(output)) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("{}: each model gets a pack of its own, so name a folder", output));
    }
    prefix = withSlash(output.empty() ? "packs" : output);
  }
  if (!isFolder(output)) refuseSourceName(output);
  for (const std::string& input : inputs) {
    if (isFolder(input)) {
      addFolder(withSlash(input), prefix, plan);
      plan.names_folder = true;
    } else {
      const std::string name = packName(std::string_view(input).substr(folderOf(input).size()));
      plan.jobs.push_back(
          {input, plan.is_single && !output.empty() ? output : prefix + name, nullptr, ""});
    }
  }
  if (plan.jobs.empty()) {
    throw Error(ErrorKind::kInputOutput,
                fmt::format("{}: holds no model in a format that can be read", inputs[0]));
  }
  refuseSharedOutputs(plan.jobs);
  if (shard.count > 1) keepShard(plan.jobs, prefix.size(), shard);
  for (Job& job : plan.jobs) job.settings = &resolver.resolve(job.input, job.root);
  return plan;
}

}  // namespace meshbake
