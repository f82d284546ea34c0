#pragma once

// The reports that `bake` and `merge` write.

#include <optional>
#include <span>
#include <vector>

#include "batch/plan.hpp"
#include "command.hpp"
#include "meshbake/unpack.hpp"
#include "preview/image_sources.hpp"
#include "reports/report.hpp"

namespace meshbake::cli {

/// `options`, then --report, --junit, --html and --baseline.
std::vector<Option> withReports(std::vector<Option> options);

/// Adds those that the arguments ask for. `json` is what the JSON report may replace.
void guardReports(const Arguments& arguments, const FileKind& json, OutputGuard& guard);

/// Turns those that an earlier run left into reports of one failure, so that nobody takes them for
/// this run's. It makes no new file, and leaves alone what the guard would refuse.
void failOldReports(const Arguments& arguments, const FileKind& json, std::string_view message);

/// The message for that while a run is under way, which stays if the run is killed.
inline constexpr std::string_view kUnfinished = "the run has not finished";

bool asksForReports(const Arguments& arguments);

/// That of --baseline. Read it before failOldReports(), since it may be the last run's --report.
std::optional<Report> readBaseline(const Arguments& arguments);

/// Writes those that the arguments ask for.
void writeReports(const Arguments& arguments, const ReportContent& content);

/// A pack's picture for the HTML report.
Array<uint8_t> drawThumbnail(PackFile pack, const preview::ImageSources& images);

/// That of --shard, or the whole batch.
Shard shardOf(const Arguments& arguments);

}  // namespace meshbake::cli
