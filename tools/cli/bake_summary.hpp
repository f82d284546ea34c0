#pragma once

// What `bake` prints.

#include <chrono>
#include <span>

#include "batch/plan.hpp"
#include "reports/outcome.hpp"

namespace meshbake::cli {

using Clock = std::chrono::steady_clock;

/// The summary of a run that began at `start`: of one model that succeeded, or of any batch.
void printModel(const Outcome& outcome, Clock::time_point start);
void printBatch(const Plan& plan, std::span<const Outcome> outcomes, const Orphans& orphans,
                Clock::time_point start, bool advises);

/// A model that --watch has just baked, with its advice.
void printRebaked(const Outcome& outcome);

/// A model's warnings and errors.
void printMessages(const Outcome& outcome);

}  // namespace meshbake::cli
