#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/output_guard.hpp"
#include "reports/outcome.hpp"
#include "reports/shard.hpp"

namespace meshbake {

/// As reports spell it: baked, cached, over-budget or failed.
std::string_view statusName(Status status);

struct Report {
  Shard shard;
  std::vector<Outcome> outcomes;  ///< Without files or thumbnails.
  Orphans orphans;
  /// A hash of which shard has which model, by which to tell that shards agree. It is empty for a
  /// whole batch, and for a run that failed before it knew.
  std::string division;
};

/// What the reports of one run tell.
struct ReportContent {
  Shard shard;
  std::span<const Outcome> outcomes;
  Orphans orphans = {};
  const Report* baseline = nullptr;  ///< What the HTML report shows changes from.
  std::string_view division = {};
};

/// Version 1 of the report; docs/pipelines.md lists its fields.
std::string jsonReport(const ReportContent& content);

/// Text as the report has it: in quotes, with U+FFFD for bytes that are not UTF-8.
std::string reportedText(std::string_view text);

/// As the report lists it: a JSON array.
std::string adviceJson(std::span<const Advice> advice);

/// Throws Error.
Report readJsonReport(const std::filesystem::path& path);

FileKind jsonReportKind();
/// Only the report of a whole batch, and not a shard's.
FileKind wholeJsonReportKind();
FileKind junitReportKind();
FileKind htmlReportKind();

/// A test case per model.
std::string junitReport(const ReportContent& content);

/// In pixels: enough to tell two props apart, for some 20 kB a model.
inline constexpr uint32_t kThumbnailSide = 192;

/// One page that loads nothing else.
std::string htmlReport(const ReportContent& content);

}  // namespace meshbake
