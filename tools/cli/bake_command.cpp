#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "bake_summary.hpp"
#include "base/record.hpp"
#include "batch/bake_worker.hpp"
#include "batch/batch.hpp"
#include "batch/demand.hpp"
#include "batch/depfile.hpp"
#include "batch/idle_patterns.hpp"
#include "batch/ledger.hpp"
#include "batch/watch_list.hpp"
#include "command.hpp"
#include "guarded_import.hpp"
#include "memory_option.hpp"
#include "meshbake/threads.hpp"
#include "report_options.hpp"
#include "reports/report.hpp"
#include "settings_options.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

/// A smaller model is baked in this process. From here on the cost of a worker is lost in that of
/// the bake, and only a worker can be reported as killed for lack of memory.
constexpr uint64_t kWorkerFileBytes = 64 << 20;

/// Any bake may take about this much, so a smaller budget refuses no mesh that fits in it.
constexpr uint64_t kLeastBakeBytes = 60'000'000;

/// A guard that knows the reports and the depfile.
OutputGuard guardSideOutputs(const Arguments& arguments) {
  OutputGuard guard;
  if (arguments.has("config")) guard.addInput(arguments.text("config"));
  guardReports(arguments, jsonReportKind(), guard);
  if (arguments.has("depfile")) {
    refuseSourceName(arguments.text("depfile"));
    guard.addOutput(arguments.text("depfile"), depfileKind());
  }
  return guard;
}

void failOldBake(const Arguments& arguments, std::string_view message) {
  failOldReports(arguments, jsonReportKind(), message);
}

/// Those that concern no single model.
std::vector<std::string> warningsOf(const Plan& plan, const SettingsResolver& resolver) {
  std::vector<std::string> warnings = idlePatternWarnings(resolver, !plan.trees.empty());
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  return warnings;
}

Array<uint8_t> thumbnailOf(PackFile pack, const Scene& scene) {
  return drawThumbnail(std::move(pack), preview::imagesOf(scene));
}

BatchOptions batchOptions(const Arguments& arguments) {
  BatchOptions options;
  options.name = record(arguments.operands(), arguments.text("output"), arguments.text("shard"));
  const uint64_t cache_bytes = arguments.bytes("cache-size", 10'000'000'000);
  if (arguments.has("cache")) options.context.cache.emplace(arguments.text("cache"), cache_bytes);
  if (arguments.has("html")) {
    options.context.measures_remedies = true;
    options.context.draw_thumbnail = thumbnailOf;
  }
  options.context.memory = memoryFor(arguments);
  options.context.memory.most_bytes = std::max(options.context.memory.most_bytes, kLeastBakeBytes);
  if (arguments.has("timeout")) options.timeout_seconds = arguments.number("timeout", 0, 1e-3, 1e9);
  options.watch = arguments.flag("watch");
  return options;
}

/// One pass over the models: the whole of a run, unless it watches.
struct Round {
  const Arguments& arguments;
  const std::optional<Report>& baseline;
  bool is_first = true;
  Clock::time_point start = Clock::now();
  SettingsResolver resolver = settingsResolver(arguments);

  Plan plan() {
    return planBake(arguments.operands(), arguments.text("output"), shardOf(arguments), resolver);
  }

  /// Prunes, writes the reports, prints the summary and returns the exit code.
  int conclude(const Plan& plan, std::span<const Outcome> outcomes);
};

int Round::conclude(const Plan& plan, std::span<const Outcome> outcomes) {
  const OutputGuard guard = guardSideOutputs(arguments);
  for (const Outcome& outcome : outcomes) checkInputs(guard, outcome);
  // A settings file may speak of models that this run lacks; `merge` judges those of shards.
  if (plan.shard.count == 1 && (!plan.trees.empty() || arguments.has("skip-nodes"))) {
    std::ranges::for_each(idleNodeWarnings(outcomes), printWarning);
  }
  const LedgerResult ledger = updateLedger(plan, outcomes, resolver);
  std::ranges::for_each(ledger.warnings, printWarning);
  std::ranges::for_each(ledger.errors, printError);
  writeReports(arguments, {plan.shard, outcomes, ledger.orphans, baseline ? &*baseline : nullptr,
                           plan.division});
  if (arguments.has("depfile")) writeDepfile(arguments.text("depfile"), plan.jobs, outcomes);
  if (outcomes.size() == 1 && arguments.operands().size() == 1 && plan.trees.empty()) {
    if (!outcomes[0].succeeded()) return static_cast<int>(outcomes[0].error_kind);
    if (!isQuiet()) printModel(outcomes[0], start);
    return 0;
  }
  if (!isQuiet()) printBatch(plan, outcomes, ledger.orphans, start, is_first);
  return ledger.errors.empty() ? total(outcomes).exitCode()
                               : static_cast<int>(ErrorKind::kInputOutput);
}

[[noreturn]] void bakeHere(Round& round, const Plan& plan, BatchOptions options) {
  const Job& job = plan.jobs[0];
  OutputGuard guard = guardSideOutputs(round.arguments);
  guard.addInput(job.input);
  guard.addOutput(job.output, packKind());
  BakeContext& context = options.context;
  context.guard = &guard;
  if (context.cache) context.cache->trim();

  const Demand import = importDemand(job.input, options.timeout_seconds);
  auto crash_guard = guardBake(job.input, import.seconds);
  std::optional<ProgressBar> bar(std::in_place);
  context.on_imported = [&](const Scene& scene) {
    crash_guard.reset();
    crash_guard = guardBake(
        job.input, sceneDemand(import, scene, job.settings->bake, options.timeout_seconds).seconds);
    bar->update(1.0 / 3, job.input);  // Import is about a third of the work.
  };
  context.progress = [&](double share) { bar->update((1 + 2 * share) / 3, job.input); };
  ModelBake bake(job, context);
  const Outcome outcome = bake.run();
  crash_guard.reset();
  bar.reset();
  printMessages(outcome);
  leave(round.conclude(plan, {&outcome, 1}));
}

/// Bakes what the batch has found stale, once every output has passed the guard.
void bakeStale(const Arguments& arguments, BatchRunner& batch) {
  OutputGuard guard = guardSideOutputs(arguments);
  batch.guardStaleJobs(guard);
  failOldBake(arguments, kUnfinished);
  batch.bake(guard);
}

/// Keeps polling to a sixth of one core.
constexpr int kRestPerLook = 5;

/// Waits for a change: on the system's word where it has one, and else by the clock.
class Lookout {
 public:
  /// Takes what the last look has found. Returns whether all was watched during that look.
  bool cover(const Arguments& arguments, const BatchRunner& batch) {
    if (polls_) return false;
    const Notifier::Coverage coverage =
        notifier_.watch(watchListOf(batch.plan(), batch.outcomes(), arguments.text("config")));
    polls_ = coverage == Notifier::Coverage::kPartial;
    if (polls_ && !kIsWindows)
      printNote("the system cannot tell of all changes to these folders, so they are polled");
    return coverage == Notifier::Coverage::kAsBefore;
  }

  /// If the last look, which took `look_time`, has left nothing open, it waits for word first.
  void wait(bool is_settled, Clock::duration look_time) {
    std::fflush(stdout);
    if (is_settled) notifier_.wait();
    std::this_thread::sleep_for(kPause + (polls_ ? kRestPerLook * look_time : Clock::duration()));
  }

 private:
  /// Lets an exporter go on writing, and is too short to feel.
  static constexpr auto kPause = std::chrono::milliseconds(100);

  Notifier notifier_;
  bool polls_ = false;
};

[[noreturn]] void watch(const Round& first, BatchRunner& batch) {
  const Arguments& arguments = first.arguments;
  Lookout lookout;
  lookout.cover(arguments, batch);
  printNote("watching for changes; Ctrl-C stops");
  std::optional<Digest> last_stamps;
  std::string last_error;
  bool is_settled = false;
  for (Clock::duration look_time{};;) {
    lookout.wait(std::exchange(is_settled, false), look_time);
    const Clock::time_point start = Clock::now();
    try {
      Round round = {arguments, first.baseline, false, start};
      const std::optional<Digest> stamps = batch.findStale(round.plan());
      look_time = Clock::now() - start;
      if (!stamps) is_settled = lookout.cover(arguments, batch);
      // The same stamps twice mean that the files have been saved to their ends.
      if (stamps != std::exchange(last_stamps, stamps) || !stamps) continue;
      bakeStale(arguments, batch);
      std::ranges::for_each(warningsOf(batch.plan(), round.resolver), printWarning);
      round.conclude(batch.plan(), batch.outcomes());
      batch.watchNeighboursOfFailures();
      last_error.clear();
    } catch (const Error& error) {
      if (std::exchange(last_error, error.what()) != error.what()) printError(error.what());
      // What would mend it may lie in a folder that is not watched yet, so this polls.
      std::this_thread::sleep_for(kRestPerLook * (Clock::now() - start));
    }
  }
}

int runBake(const Arguments& arguments) {
  const std::optional<Report> baseline = readBaseline(arguments);
  Round round = {arguments, baseline};
  BatchOptions options = batchOptions(arguments);
  Plan plan = round.plan();
  // A name that does not exist may be a mistyped folder, and fails as such.
  const auto exists = [](const std::string& input) { return stampOf(input.c_str()).exists(); };
  if (arguments.flag("prune") && plan.trees.empty() &&
      std::ranges::all_of(arguments.operands(), exists)) {
    failUsage("--prune needs a folder of models, to tell which are gone");
  }
  const std::vector<std::string> warnings = warningsOf(plan, round.resolver);
  options.context.make_folders = !plan.is_single;
  // A report must tell of a crash too, which only a process that outlives it can write.
  if (plan.jobs.size() == 1 && !options.watch && !asksForReports(arguments) &&
      stampOf(plan.jobs[0].input.c_str()).size < kWorkerFileBytes) {
    std::ranges::for_each(warnings, printWarning);
    bakeHere(round, plan, std::move(options));
  }

  if (options.context.cache) options.context.cache->trim();
  std::optional<ProgressBar> bar(std::in_place);
  options.cores = threadCount();
  if (plan.is_single) {
    options.context.progress = [&](double share) {
      if (bar && share < 1) bar->update(share, arguments.operands()[0]);
    };
  }
  bool names_each = false;
  options.on_outcome = [&](const Outcome& outcome, double share) {
    if (bar) bar->update(share, outcome.input);
    printMessages(outcome);
    if (names_each && outcome.succeeded()) printRebaked(outcome);
  };
  BatchRunner batch(std::move(options));
  batch.findStale(std::move(plan));
  bakeStale(arguments, batch);
  bar.reset();
  std::ranges::for_each(warnings, printWarning);
  const int exit_code = round.conclude(batch.plan(), batch.outcomes());
  if (!arguments.flag("watch")) leave(exit_code);
  batch.watchNeighboursOfFailures();
  // The summary of one model names it already.
  names_each = !isQuiet() && (arguments.operands().size() > 1 || !batch.plan().trees.empty());
  watch(round, batch);
}

}  // namespace

void runWorker() {
  serveBakes(thumbnailOf);
}

Command bakeCommand() {
  using enum SettingGroup;
  std::vector<Option> options = withReports({
      {"output", "PATH",
       "The pack (default: NAME.mlpk in the working folder), or the folder of packs (default: "
       "packs)",
       'o'},
      {"watch", "", "Keep running, and bake each model again when it is saved"},
      {"cache", "DIR", "Bake nothing twice; any number of processes may share the folder", 0,
       "Pipelines"},
      {"cache-size", "SIZE", "Remove the entries used longest ago beyond this (default: 10GB)", 0,
       "Pipelines"},
      {"depfile", "FILE", "Write which files each pack depends on, for Make or Ninja", 0,
       "Pipelines"},
      {"shard", "I/N", "Bake only part I of N, counted from 1", 0, "Pipelines"},
      memoryOption("Pipelines"),
      {"timeout", "SECONDS",
       "Fail a model whose import or bake takes longer (default: a minute, plus more for a large "
       "model)",
       0, "Pipelines"},
  });
  return {"bake",
          "Turn glTF, FBX, OBJ, PLY, STL and other models into packs",
          "INPUT...",
          withSettings(std::move(options),
                       {kBatch, kScene, kMeshlets, kAttributes, kPrecision, kExtras, kBudgets}),
          {{"model.glb", "Write model.mlpk"},
           {"model.glb --lod --preset amd -o lod.mlpk", "Add levels of detail, for another GPU"},
           {"assets/ -o packs/ --cache .cache", "Mirror a tree, baking only what has changed"},
           {"assets/ -o packs/ --exclude wip --prefer-formats glb,fbx --prune",
            "Leave out a folder, and delete the packs of models that are gone"},
           {"assets/ -o packs/ --budget-triangles 500000 --html report.html",
            "Fail on a model that is too heavy, and write a page with thumbnails"}},
          runBake,
          failOldBake};
}

}  // namespace meshbake::cli
