#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/record.hpp"
#include "batch/batch.hpp"
#include "batch/depfile.hpp"
#include "command.hpp"
#include "meshbake/threads.hpp"
#include "processes/workers.hpp"
#include "report_options.hpp"
#include "settings_options.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

std::string timeSince(Clock::time_point start) {
  const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return seconds < 1 ? fmt::format("{:.0f} ms", 1000 * seconds) : fmt::format("{:.1f} s", seconds);
}

void printModel(const Outcome& outcome, Clock::time_point start) {
  const PackSummary& pack = outcome.pack;
  fmt::print("{} -> {}{}\n", printable(outcome.input),
             styled(Style::kBold, printable(outcome.output)),
             outcome.status == Status::kCached ? " (cached)" : "");
  fmt::print("  {} in {}; fill {:.0f}% of triangles, {:.0f}% of vertices\n",
             formatCount(pack.triangles, "triangle"), formatCount(pack.meshlets, "meshlet"),
             pack.fill, pack.vertex_fill);
  fmt::print("  {}, {:.1f} bits per triangle; largest position error {:.3g}; {}\n",
             formatBytes(pack.bytes), 8.0 * pack.bytes / pack.triangles, pack.position_error,
             timeSince(start));
  if (outcome.dropped_triangles > 0) {
    fmt::print("  dropped {} with coincident corners\n",
               formatCount(outcome.dropped_triangles, "triangle"));
  }
  if (!outcome.left_out.empty()) {
    fmt::print("  left out: {}\n", printable(fmt::to_string(fmt::join(outcome.left_out, ", "))));
  }
}

void printBatch(std::span<const Outcome> outcomes, Clock::time_point start) {
  const Totals totals = total(outcomes);
  fmt::print("{}\n  {} in {}; {}; {}\n",
             styled(totals.exitCode() == 0 ? Style::kGreen : Style::kRed, totals.text()),
             formatCount(totals.triangles, "triangle"), formatCount(totals.meshlets, "meshlet"),
             formatBytes(totals.bytes), timeSince(start));
  for (const Outcome& outcome : outcomes) {
    if (outcome.succeeded()) continue;
    fmt::print("  {}: {}\n", outcome.status == Status::kFailed ? "failed" : "over budget",
               printable(outcome.input));
  }
}

void printMessages(const Outcome& outcome) {
  for (const std::string& warning : outcome.warnings) printWarning(outcome.input + ": " + warning);
  for (const std::string& error : outcome.errors) printError(error);
}

/// Refuses a report or depfile that would replace a pack, another of them, or a file that was read.
void checkSideOutputs(const Arguments& arguments, std::span<const Job> jobs,
                      std::span<const Outcome> outcomes) {
  std::vector<fs::path> seen;
  for (const std::string_view option : {"report", "junit", "html", "depfile"}) {
    if (!arguments.has(option)) continue;
    const std::string path = arguments.text(option);
    refuseSourceName(path);
    const fs::path place = fs::absolute(path).lexically_normal();
    const std::string name = place.filename();
    const FileStamp stamp = stampOf(path.c_str());
    bool taken = std::ranges::find(seen, place) != seen.end();
    for (const Job& job : jobs) {
      taken |= job.output.ends_with(name) && fs::absolute(job.output).lexically_normal() == place;
    }
    for (const Outcome& outcome : outcomes) {
      for (const StampedFile& file : outcome.files) taken |= stamp.exists() && file.stamp == stamp;
    }
    if (taken) failUsage(fmt::format("--{}: {} is already an input or an output", option, path));
    seen.push_back(place);
  }
}

Plan plan(const Arguments& arguments, SettingsResolver& resolver) {
  Plan plan =
      planBake(arguments.operands(), arguments.text("output"), shardOf(arguments), resolver);
  checkSideOutputs(arguments, plan.jobs, {});
  return plan;
}

BatchOptions batchOptions(const Arguments& arguments) {
  BatchOptions options;
  options.name = record(arguments.operands(), arguments.text("output"), arguments.text("shard"));
  const uint64_t cache_bytes = arguments.bytes("cache-size", 10'000'000'000);
  if (arguments.has("cache")) options.context.cache.emplace(arguments.text("cache"), cache_bytes);
  if (arguments.has("html")) options.context.draw_thumbnail = drawThumbnail;
  options.memory_bytes = arguments.bytes("memory", 0);
  if (arguments.has("timeout")) options.timeout_seconds = arguments.number("timeout", 0, 1e-3, 1e9);
  options.watch = arguments.flag("watch");
  return options;
}

/// Writes the reports, prints the summary and returns the exit code.
int conclude(const Arguments& arguments, std::span<const Job> jobs,
             std::span<const Outcome> outcomes, Clock::time_point start) {
  checkSideOutputs(arguments, jobs, outcomes);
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

/// Whether our own parsers read the model, rather than Assimp.
bool hasDirectReader(const fs::path& model) {
  const std::string extension = extensionOf(model);
  return extension == ".obj" || extension == ".gltf" || extension == ".glb";
}

[[noreturn]] void bakeHere(const Arguments& arguments, const Plan& plan, BakeContext context,
                           Clock::time_point start) {
  const Job& job = plan.jobs[0];
  std::optional<ProgressBar> bar(std::in_place);
  // Import is about a third of the work.
  context.on_imported = [&](const Scene&) { bar->update(1.0 / 3, job.input); };
  context.progress = [&](double share) { bar->update((1 + 2 * share) / 3, job.input); };
  context.make_folders = !plan.is_single;
  ModelBake bake(job, context);
  const Outcome outcome = bake.run();
  bar.reset();
  printMessages(outcome);
  leave(conclude(arguments, plan.jobs, {&outcome, 1}, start));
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
      batch.bake();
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
  if (options.context.cache) options.context.cache->trim();
  // One model that needs no guard against Assimp needs no worker either.
  if (first.jobs.size() == 1 && hasDirectReader(first.jobs[0].input) && !options.watch &&
      !options.timeout_seconds) {
    bakeHere(arguments, first, std::move(options.context), start);
  }

  std::optional<ProgressBar> bar(std::in_place);
  options.context.make_folders = !first.is_single;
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
  batch.bake();
  bar.reset();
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
          "Turn OBJ, glTF, GLB, FBX, PLY and STL models into packs",
          "INPUT...",
          withSettings(std::move(options), {kMeshlets, kAttributes, kPrecision, kExtras, kBudgets}),
          {{"model.glb", "Write model.mlpk"},
           {"model.glb --lod --preset amd -o lod.mlpk", "Add levels of detail, for another GPU"},
           {"assets/ -o packs/ --cache .cache", "Mirror a tree, baking only what has changed"},
           {"assets/ -o packs/ --budget-triangles 500000 --html report.html",
            "Fail on a model that is too heavy, and write a page with thumbnails"}},
          runBake};
}

}  // namespace meshbake::cli
