#pragma once

// Runs tasks in worker processes, so that one that crashes or hangs fails alone. A worker is this
// program again, started with kWorkerArgument. It is briefed once, and takes task after task.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "meshbake/threads.hpp"

namespace meshbake {

/// What a task needs for its next phase.
struct Demand {
  uint64_t bytes = 0;
  double seconds = 0;  ///< After these it counts as hung.
};

inline constexpr const char* kWorkerArgument = "--worker";

/// What became of a task, as the rest of a sentence about it.
std::string crashCause(std::string_view fault);
std::string timeoutCause(double seconds);
inline constexpr std::string_view kBakeTimeoutAdvice = "; see BatchOptions::timeout_seconds";

struct WorkerPool {
  unsigned cores = 1;
  /// For all running tasks together. One that asks for more runs alone.
  uint64_t memory_bytes = UINT64_MAX;

  std::string briefing;
  /// All that a worker must know of a task beyond the briefing.
  std::function<std::string(size_t task)> describe;
  std::function<void(double share)> on_progress;
  /// For each task, one of these two runs in the calling process.
  std::function<void(size_t task, std::string_view result)> on_result;
  std::function<void(size_t task, std::string_view cause)> on_loss;

  /// Runs one task per demand, the largest first.
  void run(std::span<const Demand> demands) const;
};

/// A worker's end of the pool.
class Assignment {
 public:
  /// Waits for the briefing.
  Assignment();

  [[nodiscard]] std::string_view briefing() const { return briefing_; }

  /// Turns each task's description into its result, under a ThreadLimit that is its share of the
  /// cores. Ends the process when the pool is gone.
  [[noreturn]] void serve(const std::function<std::string(std::string_view task)>& work) noexcept;

  /// For a task whose demand changes. Returns once that can be met.
  void reserve(const Demand& demand);
  static void tellProgress(double share);

 private:
  std::string awaitGrant();

  std::string briefing_;
  uint64_t cores_ = 0;
  std::optional<ThreadLimit> limit_;
};

}  // namespace meshbake
