#pragma once

#include <span>

#include "batch/plan.hpp"
#include "platform/notifier.hpp"
#include "reports/outcome.hpp"

namespace meshbake {

/// Where a change may give the batch work: the folders of the plan, every file that an outcome
/// rests on, the settings files, and the ways to all of these. `config` may be empty.
WatchList watchListOf(const Plan& plan, std::span<const Outcome> outcomes,
                      const std::string& config);

}  // namespace meshbake
