#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "batch/model_bake.hpp"

namespace meshbake {

struct BatchOptions {
  /// Tells this batch from others that share its working folder and cache.
  std::string name;
  BakeContext context;  ///< Its memory is for all models together.
  bool watch = false;   ///< Whether the digest of BatchRunner::findStale() is wanted.
  unsigned cores = 1;
  /// For each of a model's import and bake. Without it, the time grows with the model's size.
  std::optional<double> timeout_seconds;
  /// Called as each model that needed work ends, with the share of such models that are done.
  std::function<void(const Outcome&, double share)> on_outcome;
};

/// The models of a plan and what is known of each. With a cache, that is kept from run to run, so
/// that a model whose files keep their stamps is not even read.
class BatchRunner {
 public:
  explicit BatchRunner(BatchOptions options) : options_(std::move(options)) {}

  /// Takes the plan, whose settings must outlive the next bake(), and finds what needs work.
  /// Returns nothing if all is as after the last bake(). Otherwise it returns a digest that stays
  /// the same only while the files of those models do.
  std::optional<Digest> findStale(Plan plan);

  /// Adds the models that need work, and their packs.
  void guardStaleJobs(OutputGuard& guard) const;

  /// Bakes what findStale() found, in worker processes: see serveBakes().
  void bake(const OutputGuard& guard);

  /// Makes a failed model need work again when a file beside it, or one that it used before,
  /// changes: it may have failed before it could tell which it needs.
  void watchNeighboursOfFailures();

  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// One per job.
  [[nodiscard]] std::span<const Outcome> outcomes() const { return outcomes_; }

 private:
  [[nodiscard]] Digest outcomesKey() const;
  void matchOutcomesToJobs();
  void loadOutcomes();
  void storeOutcomes() const;
  [[nodiscard]] bool isCurrent(size_t job) const;

  BatchOptions options_;
  Plan plan_;
  std::vector<Outcome> outcomes_;
  std::vector<size_t> stale_;
  int64_t bake_start_ = 0;  ///< By fileClock().
  bool baked_ = false;      ///< Whether bake() has run with these models.
};

}  // namespace meshbake
