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

/// Version 1 of the report; docs/pipelines.md lists its fields.
std::string jsonReport(std::span<const Outcome> outcomes, Shard shard);

struct Report {
  Shard shard;
  std::vector<Outcome> outcomes;  ///< Without files or thumbnails.
};

/// Throws Error.
Report readJsonReport(const std::filesystem::path& path);

FileKind jsonReportKind();
/// Only the report of a whole batch, and not a shard's.
FileKind wholeJsonReportKind();
FileKind junitReportKind();
FileKind htmlReportKind();

/// A test case per model.
std::string junitReport(std::span<const Outcome> outcomes);

/// One page that loads nothing else.
std::string htmlReport(std::span<const Outcome> outcomes);

}  // namespace meshbake
