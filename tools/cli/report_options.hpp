#pragma once

// The reports that `bake` and `merge` write.

#include <span>
#include <vector>

#include "batch/plan.hpp"
#include "command.hpp"
#include "reports/outcome.hpp"

namespace meshbake::cli {

/// `options`, then --report, --junit and --html.
std::vector<Option> withReports(std::vector<Option> options);

/// Writes those that the arguments ask for.
void writeReports(const Arguments& arguments, std::span<const Outcome> outcomes);

/// A pack's picture for the HTML report.
Array<uint8_t> drawThumbnail(std::span<const uint8_t> pack);

/// That of --shard, or the whole batch.
Shard shardOf(const Arguments& arguments);

}  // namespace meshbake::cli
