#pragma once

// Work inside another's program, which has its own threads and its own ideas of arithmetic.

#include <atomic>
#include <functional>

namespace meshbake {

/// Not an Error, so that nothing takes it for a fault of the input.
struct Cancelled {};

/// Runs `work` with the default rules for floats, and with parallelFor() on at most `threads`
/// threads, or 0 for all, whose affinity it leaves alone. Once `cancelled` is set, parallelFor()
/// throws Cancelled.
void runHosted(unsigned threads, const std::atomic<bool>& cancelled,
               const std::function<void()>& work);

}  // namespace meshbake
