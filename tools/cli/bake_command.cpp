#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "bake_summary.hpp"
#include "base/record.hpp"
#include "batch/batch.hpp"
#include "batch/demand.hpp"
#include "batch/depfile.hpp"
#include "batch/idle_patterns.hpp"
#include "command.hpp"
#include "guarded_import.hpp"
#include "meshbake/threads.hpp"
#include "processes/memory.hpp"
#include "report_options.hpp"
#include "reports/report.hpp"
#include "settings_options.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

/// A smaller model is baked in this process. From here on the cost of a worker is lost in that of
/// the bake, and only a worker can be reported as killed for lack of memory.
constexpr uint64_t kWorkerFileBytes = 64 << 20;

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

Plan plan(const Arguments& arguments, SettingsResolver& resolver) {
  return planBake(arguments.operands(), arguments.text("output"), shardOf(arguments), resolver);
}

/// Those that concern no single model.
std::vector<std::string> warningsOf(const Plan& plan, const SettingsResolver& resolver) {
  std::vector<std::string> warnings = idlePatternWarnings(resolver, plan.names_folder);
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  return warnings;
}

BatchOptions batchOptions(const Arguments& arguments) {
  BatchOptions options;
  options.name = record(arguments.operands(), arguments.text("output"), arguments.text("shard"));
  const uint64_t cache_bytes = arguments.bytes("cache-size", 10'000'000'000);
  if (arguments.has("cache")) options.context.cache.emplace(arguments.text("cache"), cache_bytes);
  if (arguments.has("html")) {
    options.context.draw_thumbnail = [](std::span<const uint8_t> pack, const Scene& scene) {
      return drawThumbnail(pack, preview::imagesOf(scene));
    };
  }
  options.memory_bytes = arguments.bytes("memory", 0);
  if (arguments.has("timeout")) options.timeout_seconds = arguments.number("timeout", 0, 1e-3, 1e9);
  options.watch = arguments.flag("watch");
  return options;
}

/// Writes the reports, prints the summary and returns the exit code.
int conclude(const Arguments& arguments, std::span<const Job> jobs,
             std::span<const Outcome> outcomes, Clock::time_point start) {
  const OutputGuard guard = guardSideOutputs(arguments);
  for (const Outcome& outcome : outcomes) checkInputs(guard, outcome);
  writeReports(arguments, outcomes);
  if (arguments.has("depfile")) writeDepfile(arguments.text("depfile"), jobs, outcomes);
  if (outcomes.size() == 1 && arguments.operands()[0] == outcomes[0].input) {
    if (!outcomes[0].succeeded()) return static_cast<int>(outcomes[0].error_kind);
    if (!isQuiet()) printModel(outcomes[0], start);
    return 0;
  }
  if (!isQuiet()) printBatch(outcomes, start);
  return total(outcomes).exitCode();
}

[[noreturn]] void bakeHere(const Arguments& arguments, const Plan& plan, BatchOptions options,
                           Clock::time_point start) {
  const Job& job = plan.jobs[0];
  OutputGuard guard = guardSideOutputs(arguments);
  guard.addInput(job.input);
  guard.addOutput(job.output, packKind());
  BakeContext& context = options.context;
  context.guard = &guard;
  if (context.cache) context.cache->trim();

  const Demand import = importDemand(stampOf(job.input.c_str()).size, options.timeout_seconds);
  auto crash_guard = guardBake(job.input, import.seconds);
  std::optional<ProgressBar> bar(std::in_place);
  context.on_imported = [&](const Scene& scene) {
    crash_guard.reset();
    crash_guard = guardBake(
        job.input, bakeDemand(import, scene, job.settings->bake, options.timeout_seconds).seconds);
    bar->update(1.0 / 3, job.input);  // Import is about a third of the work.
  };
  context.progress = [&](double share) { bar->update((1 + 2 * share) / 3, job.input); };
  ModelBake bake(job, context);
  const Outcome outcome = bake.run();
  crash_guard.reset();
  bar.reset();
  printMessages(outcome);
  leave(conclude(arguments, plan.jobs, {&outcome, 1}, start));
}

/// Bakes what the batch has found stale, once every output has passed the guard.
void bakeStale(const Arguments& arguments, BatchRunner& batch) {
  OutputGuard guard = guardSideOutputs(arguments);
  batch.guardStaleJobs(guard);
  failOldBake(arguments, kUnfinished);
  batch.bake(guard);
}

[[noreturn]] void watch(const Arguments& arguments, BatchRunner& batch) {
  printNote("watching for changes; Ctrl-C stops");
  std::optional<Digest> last_stamps;
  std::string last_error;
  // Polling sees what inotify misses: network drives, new folders, files behind links.
  for (Clock::duration scan_time{};;) {
    std::fflush(stdout);
    std::this_thread::sleep_for(std::chrono::milliseconds(150) + 5 * scan_time);
    const auto start = Clock::now();
    try {
      SettingsResolver resolver = settingsResolver(arguments);
      const std::optional<Digest> stamps = batch.findStale(plan(arguments, resolver));
      scan_time = Clock::now() - start;
      // The same stamps twice mean that the files have been saved to their ends.
      if (stamps != std::exchange(last_stamps, stamps) || !stamps) continue;
      bakeStale(arguments, batch);
      std::ranges::for_each(idlePatternWarnings(resolver, true), printWarning);
      conclude(arguments, batch.jobs(), batch.outcomes(), start);
      batch.watchNeighboursOfFailures();
      last_error.clear();
    } catch (const Error& error) {
      if (std::exchange(last_error, error.what()) != error.what()) printError(error.what());
    }
  }
}

int runBake(const Arguments& arguments) {
  const auto start = Clock::now();
  SettingsResolver resolver = settingsResolver(arguments);
  BatchOptions options = batchOptions(arguments);
  Plan first = plan(arguments, resolver);
  const std::vector<std::string> warnings = warningsOf(first, resolver);
  options.context.make_folders = !first.is_single;
  // A report must tell of a crash too, which only a process that outlives it can write.
  if (first.jobs.size() == 1 && !options.watch && !asksForReports(arguments) &&
      stampOf(first.jobs[0].input.c_str()).size < kWorkerFileBytes) {
    std::ranges::for_each(warnings, printWarning);
    bakeHere(arguments, first, std::move(options), start);
  }

  if (options.context.cache) options.context.cache->trim();
  std::optional<ProgressBar> bar(std::in_place);
  options.cores = threadCount();
  if (options.memory_bytes == 0) options.memory_bytes = availableMemory() / 2;
  if (first.is_single) {
    options.context.progress = [&](double share) {
      if (bar && share < 1) bar->update(share, arguments.operands()[0]);
    };
  }
  options.on_outcome = [&](const Outcome& outcome, double share) {
    if (bar) bar->update(share, outcome.input);
    printMessages(outcome);
  };
  BatchRunner batch(std::move(options));
  batch.findStale(std::move(first));
  bakeStale(arguments, batch);
  bar.reset();
  std::ranges::for_each(warnings, printWarning);
  const int exit_code = conclude(arguments, batch.jobs(), batch.outcomes(), start);
  if (!arguments.flag("watch")) leave(exit_code);
  batch.watchNeighboursOfFailures();
  watch(arguments, batch);
}

}  // namespace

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
      {"memory", "SIZE",
       "Bake fewer models at once to stay under this (default: half of the machine's)", 0,
       "Pipelines"},
      {"timeout", "SECONDS",
       "Fail a model whose import or bake takes longer (default: a minute, plus more for a large "
       "model)",
       0, "Pipelines"},
  });
  return {"bake",
          "Turn glTF, FBX, OBJ, PLY, STL and other models into packs",
          "INPUT...",
          withSettings(std::move(options), {kMeshlets, kAttributes, kPrecision, kExtras, kBudgets}),
          {{"model.glb", "Write model.mlpk"},
           {"model.glb --lod --preset amd -o lod.mlpk", "Add levels of detail, for another GPU"},
           {"assets/ -o packs/ --cache .cache", "Mirror a tree, baking only what has changed"},
           {"assets/ -o packs/ --budget-triangles 500000 --html report.html",
            "Fail on a model that is too heavy, and write a page with thumbnails"}},
          runBake,
          failOldBake};
}

}  // namespace meshbake::cli
