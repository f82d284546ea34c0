#pragma once

// Advice whose gain is measured, by baking the model again with each remedy.

#include <cstdint>
#include <functional>
#include <vector>

#include "meshbake/unpack.hpp"
#include "reports/outcome.hpp"
#include "settings/settings.hpp"

namespace meshbake {

/// The trials take up to seven bakes, so a larger model gets them only when the user asks.
inline constexpr uint64_t kMostTrialTriangles = 2'000'000;

/// About the most memory that the trials take for a pack, with one copy of its scene.
uint64_t trialBytes(const Pack& pack);

/// Reads the model again, with other options.
using Reimport = std::function<Scene(const ImportOptions&)>;

/// For a scene that was baked with these settings to that pack. The figures are of level 0.
std::vector<Advice> measureRemedies(const Scene& scene, const Settings& settings,
                                    const MbInfo& pack, const Reimport& reimport = {});

/// The same for a pack without its model, whose content is `scene`.
std::vector<Advice> measureRemedies(const Scene& scene, const MbInfo& pack,
                                    const MemoryBudget& memory = {});

/// Whether measureRemedies() would put figures to any of these hints, in reasonable time.
bool isWorthMeasuring(const Outcome& outcome);

}  // namespace meshbake
