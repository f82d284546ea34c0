#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "advice/remedies.hpp"
#include "base/parallel.hpp"
#include "batch/plan.hpp"
#include "command.hpp"
#include "meshbake/export.hpp"
#include "meshbake/import.hpp"
#include "meshbake/threads.hpp"
#include "meshbake/unpack.hpp"
#include "processes/memory.hpp"
#include "report_options.hpp"
#include "reports/report.hpp"
#include "terminal.hpp"

namespace meshbake::cli {
namespace {

/// Those beside the pack, and the others from its model if that is here too.
preview::ImageSources imagesAtHand(const Outcome& outcome) {
  return preview::imagesBeside(outcome.output, PackFile(outcome.output).pack(), {}, [&] {
    try {
      ImportOptions options;
      options.memory = {availableMemory() / 2 / threadCount(), UINT64_MAX};
      return preview::imagesOf(importModel(outcome.input, options).scene);
    } catch (const Error&) {
      return preview::ImageSources();
    }
  });
}

void examinePacksAtHand(std::vector<Outcome>& outcomes) {
  parallelFor(outcomes.size(), [&](size_t i) {
    Outcome& outcome = outcomes[i];
    if (!outcome.succeeded() || stampOf(outcome.output.c_str()).size != outcome.pack.bytes) return;
    try {
      outcome.thumbnail = asText(drawThumbnail(PackFile(outcome.output), imagesAtHand(outcome)));
      if (!isWorthMeasuring(outcome)) return;
      const PackFile file(outcome.output);
      outcome.advice = measureRemedies(unpackScene(file), file.info());
    } catch (const Error& error) {
      printWarning(fmt::format("{}: no thumbnail or remedies: {}", outcome.output, error.what()));
    }
  });
}

/// A bake that is killed writes no report, which must not pass for success.
void addMissingShards(const std::map<uint64_t, std::set<uint64_t>>& numbers_by_count,
                      std::vector<Outcome>& outcomes) {
  for (const auto& [count, numbers] : numbers_by_count) {
    if (numbers.size() == count) continue;
    uint64_t first = 1;
    while (numbers.contains(first)) ++first;
    Outcome& outcome = outcomes.emplace_back();
    outcome.name = outcome.input = outcome.output = fmt::format("shard {}/{}", first, count);
    outcome.errors = {fmt::format("{}: no report; {} of the {} shards reported", outcome.input,
                                  numbers.size(), count)};
  }
}

/// The reports that divide one batch in one way.
struct Division {
  std::string first_report;
  uint64_t shard_count = 0;
  std::set<uint64_t> numbers;
};

/// Several batches may be merged at once, so divisions may differ, but not if both lack shards:
/// then some models may be in none.
void refuseDisagreement(const std::map<std::string, Division>& divisions) {
  std::map<uint64_t, const Division*> partial_by_count;
  for (const auto& [hash, division] : divisions) {
    if (hash.empty() || division.numbers.size() == division.shard_count) continue;
    const auto [other, is_new] = partial_by_count.try_emplace(division.shard_count, &division);
    if (is_new) continue;
    const auto [a, b] = std::minmax(other->second->first_report, division.first_report);
    throw Error(ErrorKind::kInputOutput,
                fmt::format("{} and {}: these shards divided the models differently, so some may "
                            "not be baked; run all shards on the same files with the same settings",
                            a, b));
  }
}

void failOldMerge(const Arguments& arguments, std::string_view message) {
  failOldReports(arguments, wholeJsonReportKind(), message);
}

int runMerge(const Arguments& arguments) {
  OutputGuard guard;
  for (const std::string& path : arguments.operands()) guard.addInput(path);
  guardReports(arguments, wholeJsonReportKind(), guard);
  const std::optional<Report> baseline = readBaseline(arguments);
  failOldMerge(arguments, kUnfinished);
  std::vector<Outcome> outcomes;
  Orphans orphans;
  std::map<uint64_t, std::set<uint64_t>> shards;
  std::map<std::string, Division> divisions;
  for (const std::string& path : arguments.operands()) {
    Report report = readJsonReport(path);
    shards[report.shard.count].insert(report.shard.number);
    divisions.try_emplace(report.division, Division{path, report.shard.count, {}})
        .first->second.numbers.insert(report.shard.number);
    std::ranges::move(report.outcomes, std::back_inserter(outcomes));
    for (const auto list :
         {&Orphans::left, &Orphans::deleted, &Orphans::excluded, &Orphans::unknown}) {
      std::ranges::move(report.orphans.*list, std::back_inserter(orphans.*list));
    }
  }
  refuseDisagreement(divisions);
  addMissingShards(shards, outcomes);
  std::ranges::stable_sort(
      outcomes, {}, [](const Outcome& outcome) { return std::tie(outcome.output, outcome.input); });
  const auto repeat = std::ranges::adjacent_find(outcomes, [](const Outcome& a, const Outcome& b) {
    // Models that clash fail with one output. Names that are not UTF-8 may have come out alike.
    const bool may_clash =
        a.status == Status::kFailed && b.status == Status::kFailed && a.input != b.input;
    return a.output == b.output && !may_clash && a.output.find("\ufffd") == std::string::npos;
  });
  if (repeat != outcomes.end()) {
    failUsage(fmt::format("{}: in two of the reports; merge each shard once", repeat->output));
  }
  if (arguments.has("html")) examinePacksAtHand(outcomes);
  writeReports(arguments, {{}, outcomes, orphans, baseline ? &*baseline : nullptr});
  std::ranges::for_each(idleNodeWarnings(outcomes), printWarning);
  for (const Outcome& outcome : outcomes) std::ranges::for_each(outcome.errors, printError);
  const Totals totals = total(outcomes);
  if (!isQuiet()) fmt::print("{}\n", totals.text());
  return totals.exitCode();
}

}  // namespace

Command mergeCommand() {
  return {"merge",
          "Join the JSON reports of shards, and exit as one bake of them all would",
          "REPORT...",
          withReports({}),
          {{"shard-1.json shard-2.json --report all.json --html all.html",
            "Write one report, and a page with thumbnails of the packs that are at hand"}},
          runMerge,
          failOldMerge};
}

}  // namespace meshbake::cli
