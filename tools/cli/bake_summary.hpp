#pragma once

// What `bake` prints.

#include <chrono>
#include <span>

#include "reports/outcome.hpp"

namespace meshbake::cli {

using Clock = std::chrono::steady_clock;

/// The summary of a run that began at `start`: of one model that succeeded, or of any batch.
void printModel(const Outcome& outcome, Clock::time_point start);
void printBatch(std::span<const Outcome> outcomes, Clock::time_point start);

/// A model's warnings and errors.
void printMessages(const Outcome& outcome);

}  // namespace meshbake::cli
