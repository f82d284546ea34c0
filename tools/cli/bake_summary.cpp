#include "bake_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "terminal.hpp"

namespace meshbake::cli {
namespace {

std::string timeSince(Clock::time_point start) {
  const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return seconds < 1 ? fmt::format("{:.0f} ms", 1000 * seconds) : fmt::format("{:.1f} s", seconds);
}

std::string listOf(std::span<const std::string> texts) {
  return printable(fmt::to_string(fmt::join(texts, ", ")));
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
}

void printBatch(std::span<const Outcome> outcomes, Clock::time_point start) {
  const Totals totals = total(outcomes);
  fmt::print("{}\n  {} in {}; {}; {}\n",
             styled(totals.exitCode() == 0 ? Style::kGreen : Style::kRed, totals.text()),
             formatCount(totals.triangles, "triangle"), formatCount(totals.meshlets, "meshlet"),
             formatBytes(totals.bytes), timeSince(start));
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
  for (const std::string& warning : outcome.warnings) printWarning(outcome.input + ": " + warning);
  for (const std::string& error : outcome.errors) printError(error);
}

}  // namespace meshbake::cli
