#include "batch/batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/parallel.hpp"
#include "base/record.hpp"
#include "base/values.hpp"
#include "batch/bake_worker.hpp"
#include "batch/demand.hpp"
#include "cache/identity.hpp"
#include "platform/paths.hpp"
#include "processes/workers.hpp"

namespace meshbake {
namespace {

namespace fs = std::filesystem;

/// Fewer are looked at sooner than a thread starts.
constexpr size_t kJobsPerThread = 500;

/// For Outcome::settings. A clash comes and goes with another model, and fails this one as it is.
Digest termsOf(const Job& job) {
  return job.error.empty() ? job.settings->digest : digestOf(job.error);
}

}  // namespace

Digest BatchRunner::outcomesKey() const {
  return digestOf(record(toolIdentity(), textOf(fs::current_path()), options_.name,
                         static_cast<bool>(options_.context.draw_thumbnail),
                         options_.context.measures_remedies));
}

void BatchRunner::loadOutcomes() {
  const std::optional<Array<uint8_t>> bytes = options_.context.cache->load(outcomesKey());
  if (!bytes) return;
  std::string_view rest = asText(*bytes);
  take(rest, outcomes_);
}

// It holds only successes, so every run tries a failed model again.
void BatchRunner::storeOutcomes() const {
  std::string text =
      record(static_cast<size_t>(std::ranges::count_if(outcomes_, &Outcome::succeeded)));
  for (const Outcome& outcome : outcomes_) {
    if (outcome.succeeded()) put(text, outcome);
  }
  try {
    options_.context.cache->store(outcomesKey(), std::move(text));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): each baked model has warned of it.
  }
}

bool BatchRunner::isCurrent(size_t job) const {
  const Outcome& outcome = outcomes_[job];
  const auto staysPresentOrAbsent = [](const StampedFile& file) {
    return stampOf(file.path.c_str()).exists() == file.stamp.exists();
  };
  return outcome.settings == termsOf(plan_.jobs[job]) && areUnchanged(outcome.files) &&
         std::ranges::all_of(outcome.textures, staysPresentOrAbsent) &&
         areUnchanged(outcome.images) &&
         (!outcome.succeeded() || stampOf(outcome.output.c_str()) == outcome.output_stamp);
}

// Both lists are in the order of their outputs, and nearly always hold the same models.
void BatchRunner::matchOutcomesToJobs() {
  const auto same = [](const Job& job, const Outcome& outcome) {
    return job.output == outcome.output && job.input == outcome.input;
  };
  if (!std::ranges::equal(plan_.jobs, outcomes_, same)) {
    baked_ = false;
    std::vector<Outcome> known = std::exchange(outcomes_, std::vector<Outcome>(plan_.jobs.size()));
    for (size_t i = 0, k = 0; i < plan_.jobs.size(); ++i) {
      while (k < known.size() && known[k].output < plan_.jobs[i].output) ++k;
      if (k < known.size() && same(plan_.jobs[i], known[k])) outcomes_[i] = std::move(known[k++]);
    }
  }
}

std::optional<Digest> BatchRunner::findStale(Plan plan) {
  if (!baked_ && outcomes_.empty() && options_.context.cache) loadOutcomes();
  plan_ = std::move(plan);

  matchOutcomesToJobs();

  std::vector<uint8_t> current(plan_.jobs.size());
  parallelBlocks(plan_.jobs.size(), kJobsPerThread, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) current[i] = isCurrent(i);
  });
  stale_.clear();
  std::string stamps;
  for (size_t i = 0; i < plan_.jobs.size(); ++i) {
    outcomes_[i].seconds = 0;
    if (outcomes_[i].succeeded()) outcomes_[i].status = Status::kCached;
    if (current[i] != 0) continue;
    stale_.push_back(i);
    if (!options_.watch) continue;
    put(stamps, stampOf(plan_.jobs[i].input.c_str()));
    for (const StampedFile& file : outcomes_[i].files) put(stamps, stampOf(file.path.c_str()));
  }
  if (baked_ && stale_.empty()) return std::nullopt;
  return digestOf(stamps);
}

void BatchRunner::guardStaleJobs(OutputGuard& guard) const {
  for (const size_t i : stale_) guard.addInput(plan_.jobs[i].input);
  const FileKind kind = packKind();
  for (const size_t i : stale_) {
    if (plan_.jobs[i].error.empty()) guard.addOutput(plan_.jobs[i].output, kind);
  }
}

void BatchRunner::bake(const OutputGuard& guard) {
  baked_ = true;
  bake_start_ = fileClock();
  if (stale_.empty()) return;
  std::vector<Demand> demands(stale_.size());
  std::vector<StampedFile> models(stale_.size());
  parallelBlocks(stale_.size(), kJobsPerThread, [&](size_t begin, size_t end) {
    for (size_t task = begin; task < end; ++task) {
      const std::string& input = plan_.jobs[stale_[task]].input;
      models[task] = {input, stampOf(input.c_str())};
      demands[task] = importDemand(input, options_.timeout_seconds);
    }
  });
  size_t done = 0;
  const auto finish = [&](size_t task, Outcome outcome) {
    if (options_.on_outcome)
      options_.on_outcome(outcome, static_cast<double>(++done) / stale_.size());
    outcome.settings = termsOf(plan_.jobs[stale_[task]]);
    Outcome& kept = outcomes_[stale_[task]];
    if (outcome.status == Status::kFailed && outcome.files.size() == 1 && !kept.files.empty()) {
      outcome.files.insert(outcome.files.end(), kept.files.begin() + 1, kept.files.end());
    }
    kept = std::move(outcome);
  };

  WorkerPool pool;
  pool.cores = options_.cores;
  pool.memory_bytes = options_.context.memory.bytes;
  pool.briefing = briefingOf(options_, guard);
  pool.describe = [&](size_t task) { return taskOf(plan_.jobs[stale_[task]], demands[task]); };
  pool.on_progress = options_.context.progress;
  pool.on_result = [&](size_t task, std::string_view result) {
    Outcome outcome;
    take(result, outcome);
    finish(task, std::move(outcome));
  };
  pool.on_loss = [&](size_t task, std::string_view cause) {
    const Job& job = plan_.jobs[stale_[task]];
    Outcome outcome = failure(job, fmt::format("{}: the bake {}", job.input, cause));
    outcome.files = {models[task]};
    finish(task, std::move(outcome));
  };
  pool.run(demands);
  if (options_.context.cache) storeOutcomes();
}

void BatchRunner::watchNeighboursOfFailures() {
  for (Outcome& outcome : outcomes_) {
    if (outcome.status != Status::kFailed) continue;
    const std::string folder = fmt::format("{}.", folderOf(outcome.input));
    std::set<std::string> paths = {folder};
    for (const StampedFile& file : std::span(outcome.files).subspan(1)) paths.insert(file.path);
    std::error_code unreadable;
    for (const fs::path& path : fs::directory_iterator(folder, unreadable)) {
      if (path.extension() == ".bin" || path.extension() == ".mtl") paths.insert(textOf(path));
    }
    outcome.files.resize(1);
    for (const std::string& path : paths) {
      const FileStamp stamp = stampOf(path.c_str());
      // The bake may have missed such a change. In the folder it may be a report of our own.
      const bool is_late = stamp.changed >= bake_start_ && path != folder;
      outcome.files.push_back({path, is_late ? FileStamp() : stamp});
    }
  }
}

}  // namespace meshbake
