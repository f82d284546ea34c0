#pragma once

// Runs tasks in worker processes, so that one that crashes or hangs fails alone. Workers are forked
// once and take task after task.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace meshbake {

/// What a task needs for its next phase.
struct Demand {
  uint64_t bytes = 0;
  double seconds = 0;  ///< After these it counts as hung.
};

/// Called within a task when its demand changes. Returns once that can be met.
using Reserve = std::function<void(const Demand&)>;

struct WorkerPool {
  unsigned cores = 1;
  /// For all running tasks together. One that needs more runs alone.
  uint64_t memory_bytes = UINT64_MAX;

  /// Runs in a worker, under a ThreadLimit that is its share of the cores.
  std::function<std::string(size_t task, const Reserve&)> work;
  /// For each task, one of these two runs in the calling process.
  std::function<void(size_t task, std::string_view result)> on_result;
  std::function<void(size_t task, std::string_view cause)> on_loss;

  /// Runs one task per demand, the largest first. The process must never have used the library's
  /// threads, which do not survive a fork.
  void run(std::span<const Demand> demands) const;
};

}  // namespace meshbake
