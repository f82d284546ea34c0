#include "batch/bake_worker.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "base/record.hpp"
#include "batch/demand.hpp"
#include "platform/memory.hpp"
#include "processes/memory.hpp"

namespace meshbake {
namespace {

/// A model that needs less goes on without asking.
constexpr uint64_t kSmallBytes = 4 << 20;
/// After a model that needed more, or more than a core's share, a worker hands its heap back, since
/// the budget counts it as free.
constexpr uint64_t kTrimmedBytes = 64 << 20;

struct Briefing {
  bool has_cache = false, make_folders = false, draws = false, measures = false,
       tells_progress = false;
  Cache cache;
  std::optional<double> timeout_seconds;
  uint64_t cores = 1, memory_bytes = 0, most_bytes = 0;

  /// What a model is to keep to: as much as the pool has set aside for it, or one core's share.
  [[nodiscard]] MemoryBudget budgetFor(const Demand& demand) const {
    return {std::clamp(demand.bytes, memory_bytes / cores, memory_bytes), most_bytes};
  }

  static auto members(auto& self) {
    return std::tie(self.has_cache, self.make_folders, self.draws, self.measures,
                    self.tells_progress, self.cache, self.timeout_seconds, self.cores,
                    self.memory_bytes, self.most_bytes);
  }
};

}  // namespace

std::string briefingOf(const BatchOptions& options, const OutputGuard& guard) {
  const BakeContext& context = options.context;
  return record(Briefing{.has_cache = context.cache.has_value(),
                         .make_folders = context.make_folders,
                         .draws = static_cast<bool>(context.draw_thumbnail),
                         .measures = context.measures_remedies,
                         .tells_progress = static_cast<bool>(context.progress),
                         .cache = context.cache.value_or(Cache()),
                         .timeout_seconds = options.timeout_seconds,
                         .cores = options.cores,
                         .memory_bytes = context.memory.bytes,
                         .most_bytes = context.memory.limit()},
                guard);
}

std::string taskOf(const Job& job, const Demand& import) {
  return record(job, job.settings->recipe, import);
}

void serveBakes(const decltype(BakeContext::draw_thumbnail)& draw_thumbnail) {
  Assignment assignment;
  Briefing briefing;
  OutputGuard guard;
  std::string_view rest = assignment.briefing();
  take(rest, briefing);
  take(rest, guard);
  fitHeapsTo(briefing.memory_bytes, briefing.cores);
  BakeContext context;
  if (briefing.has_cache) context.cache = briefing.cache;
  context.make_folders = briefing.make_folders;
  context.guard = &guard;
  if (briefing.draws) context.draw_thumbnail = draw_thumbnail;
  context.measures_remedies = briefing.measures;
  if (briefing.tells_progress) context.progress = Assignment::tellProgress;

  ModelSettings settings;
  Demand demand;
  context.on_imported = [&](const Scene& scene) {
    demand = sceneDemand(demand, scene, settings.bake, briefing.timeout_seconds);
    if (demand.bytes > kSmallBytes) assignment.reserve(demand);
    context.memory = briefing.budgetFor(demand);
  };
  assignment.serve([&](std::string_view task) {
    Job job;
    SettingsRecipe recipe;
    take(task, job);
    take(task, recipe);
    take(task, demand);
    if (recipe != settings.recipe) settings = ModelSettings(std::move(recipe));
    job.settings = &settings;
    context.memory = briefing.budgetFor(demand);
    const Outcome outcome = ModelBake(job, context).run();
    if (demand.bytes > std::min(kTrimmedBytes, briefing.budgetFor({}).bytes))
      platform::releaseFreedMemory();
    return record(outcome);
  });
}

}  // namespace meshbake
