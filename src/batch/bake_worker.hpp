#pragma once

// The worker's side of a batch, and what it is told.

#include <string>

#include "batch/batch.hpp"
#include "processes/workers.hpp"

namespace meshbake {

std::string briefingOf(const BatchOptions& options, const OutputGuard& guard);
std::string taskOf(const Job& job, const Demand& import);

/// What a program that uses BatchRunner does when it is started with kWorkerArgument. Each result
/// is an Outcome. A function cannot be sent, so it is given here the one that draws thumbnails.
[[noreturn]] void serveBakes(const decltype(BakeContext::draw_thumbnail)& draw_thumbnail);

}  // namespace meshbake
