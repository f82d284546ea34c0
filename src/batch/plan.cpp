#include "batch/plan.hpp"

#include <dirent.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/digest.hpp"
#include "base/values.hpp"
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

/// `above` holds the folders that lead here, so that a link to one of them is not followed.
void findModels(const std::string& folder, const std::string& output,
                std::vector<std::pair<dev_t, ino_t>> above, std::vector<Job>& jobs) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  struct stat status = {};
  if (!listing || fstat(dirfd(listing.get()), &status) != 0) {
    const char* cause = std::strerror(errno);
    jobs.push_back({folder, output, nullptr, fmt::format("{}: cannot list: {}", folder, cause)});
    return;
  }
  const std::pair identity(status.st_dev, status.st_ino);
  if (std::ranges::find(above, identity) != above.end()) return;
  above.push_back(identity);
  while (const dirent* entry = readdir(listing.get())) {
    const char* name = entry->d_name;
    if (name[0] == '.') continue;
    if (entry->d_type == DT_DIR || (entry->d_type != DT_REG && isFolder(folder + name))) {
      findModels(folder + name + '/', output + name + '/', above, jobs);
    } else if (isModelFile(name)) {
      jobs.push_back({folder + name, output + packName(name), nullptr, ""});
    }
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
      findModels(withSlash(input), prefix, {}, plan.jobs);
    } else {
      const std::string name = packName(std::string_view(input).substr(folderOf(input).size()));
      plan.jobs.push_back(
          {input, plan.is_single && !output.empty() ? output : prefix + name, nullptr, ""});
    }
  }
  if (plan.jobs.empty()) {
    throw Error(ErrorKind::kInputOutput,
                fmt::format("{}: holds no OBJ, glTF, GLB, FBX, PLY or STL file", inputs[0]));
  }
  refuseSharedOutputs(plan.jobs);
  if (shard.count > 1) keepShard(plan.jobs, prefix.size(), shard);
  for (Job& job : plan.jobs) job.settings = &resolver.resolve(job.input);
  return plan;
}

}  // namespace meshbake
