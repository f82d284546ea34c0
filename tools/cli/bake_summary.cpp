#include "bake_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "terminal.hpp"

namespace meshbake::cli {
namespace {

/// More orphans than this would push the summary off the screen.
constexpr size_t kListedPacks = 20;

std::string timeSince(Clock::time_point start) {
  const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return seconds < 1 ? fmt::format("{:.0f} ms", 1000 * seconds) : fmt::format("{:.1f} s", seconds);
}

std::string listOf(std::span<const std::string> texts) {
  return printable(fmt::to_string(fmt::join(texts, ", ")));
}

void printAdvice(const Advice& advice, std::string_view subject = "") {
  fmt::print("  {}{}: {}\n", styled(Style::kYellow, "advice"), subject, printable(advice.text));
  if (!advice.remedies.empty()) fmt::print("    {}\n", printable(advice.remedies[0]));
}

/// For each topic, that of the model with the most triangles.
void printBatchAdvice(std::span<const Outcome> outcomes) {
  struct Cases {
    uint64_t count = 0;
    const Outcome* largest = nullptr;
    const Advice* advice = nullptr;
  };
  std::map<std::string_view, Cases> topics;
  for (const Outcome& outcome : outcomes) {
    for (const Advice& advice : outcome.advice) {
      Cases& cases = topics[advice.topic];
      if (cases.count++ > 0 && cases.largest->pack.triangles >= outcome.pack.triangles) continue;
      cases.largest = &outcome;
      cases.advice = &advice;
    }
  }
  for (const auto& [topic, cases] : topics) {
    printAdvice(
        *cases.advice,
        fmt::format(
            " for {}{}", printable(cases.largest->input),
            cases.count > 1 ? fmt::format(", and {} like it", formatCount(cases.count - 1)) : ""));
  }
}

void printPacks(std::string_view heading, std::span<const std::string> packs, size_t limit) {
  if (packs.empty()) return;
  fmt::print("  {}:\n", heading);
  for (const std::string& pack : packs.first(std::min(limit, packs.size()))) {
    fmt::print("    {}\n", printable(pack));
  }
  if (packs.size() > limit) {
    fmt::print("    and {} more, which --report lists\n", formatCount(packs.size() - limit));
  }
}

}  // namespace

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
  if (!outcome.images.empty()) {
    fmt::print("  {} beside the pack\n", formatCount(outcome.images.size(), "image"));
  }
  if (!outcome.missing_textures.empty()) {
    fmt::print("  missing textures: {}\n", listOf(outcome.missing_textures));
  }
  if (!outcome.left_out.empty()) fmt::print("  left out: {}\n", listOf(outcome.left_out));
  for (const auto& [pattern, matches] : outcome.skip_nodes) {
    if (matches == 0) fmt::print("  no node to skip for {}\n", printable(pattern));
  }
  for (const Advice& advice : outcome.advice) printAdvice(advice);
}

void printRebaked(const Outcome& outcome) {
  fmt::print("{} -> {}: {}, fill {:.0f}%, {}\n", printable(outcome.input),
             styled(Style::kBold, printable(outcome.output)),
             formatCount(outcome.pack.triangles, "triangle"), outcome.pack.fill,
             formatBytes(outcome.pack.bytes));
  for (const Advice& advice : outcome.advice) printAdvice(advice);
}

void printBatch(const Plan& plan, std::span<const Outcome> outcomes, const Orphans& orphans,
                Clock::time_point start, bool advises) {
  const Totals totals = total(outcomes);
  fmt::print("{}\n  {} in {}; {}; {}\n",
             styled(totals.exitCode() == 0 ? Style::kGreen : Style::kRed, totals.text()),
             formatCount(totals.triangles, "triangle"), formatCount(totals.meshlets, "meshlet"),
             formatBytes(totals.bytes), timeSince(start));
  if (plan.excluded > 0) fmt::print("  excluded {}\n", formatCount(plan.excluded, "model"));
  if (!orphans.excluded.empty()) {
    fmt::print("  kept {} of excluded models, such as {}\n",
               formatCount(orphans.excluded.size(), "old pack"), printable(orphans.excluded[0]));
  }
  if (plan.passed_over > 0) {
    fmt::print("  passed over {} for a preferred format\n", formatCount(plan.passed_over, "model"));
  }
  if (advises) printBatchAdvice(outcomes);
  printPacks("deleted, since their models are gone", orphans.deleted, SIZE_MAX);
  printPacks("orphaned, since their models are gone; --prune deletes them", orphans.left,
             kListedPacks);
  printPacks("of unknown origin, and so never pruned", orphans.unknown, kListedPacks);
  for (const Outcome& outcome : outcomes) {
    if (outcome.missing_textures.empty()) continue;
    fmt::print("  missing textures of {}: {}\n", printable(outcome.input),
               listOf(outcome.missing_textures));
  }
  for (const Outcome& outcome : outcomes) {
    if (outcome.succeeded()) continue;
    fmt::print("  {}: {}\n", outcome.status == Status::kFailed ? "failed" : "over budget",
               printable(outcome.input));
  }
}

void printMessages(const Outcome& outcome) {
  printWarnings(outcome.input, outcome.warnings);
  for (const std::string& error : outcome.errors) printError(error);
}

}  // namespace meshbake::cli
