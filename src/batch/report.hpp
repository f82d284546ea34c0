#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "batch/outcome.hpp"

namespace meshbake {

/// As reports spell it: baked, cached, over-budget or failed.
std::string_view statusName(Status status);

/// Version 1 of the report; docs/pipelines.md lists its fields.
std::string jsonReport(std::span<const Outcome> outcomes);

/// The outcomes that a JSON report holds, without files or thumbnails. Throws Error.
std::vector<Outcome> readJsonReport(const std::filesystem::path& path);

/// A test case per model.
std::string junitReport(std::span<const Outcome> outcomes);

/// One page that loads nothing else.
std::string htmlReport(std::span<const Outcome> outcomes);

}  // namespace meshbake
