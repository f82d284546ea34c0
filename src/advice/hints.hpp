#pragma once

// Advice that costs next to nothing to find, and so claims no gain.

#include <string_view>
#include <vector>

#include "reports/outcome.hpp"
#include "settings/settings.hpp"

namespace meshbake {

/// On nodes that are hidden, or are named as collision shapes and coarser levels usually are.
std::vector<Advice> nodeHints(const Scene& scene);

/// Whether most of what the scene draws lacks cones only because an opaque material is
/// double-sided.
bool losesConesToSidedness(const Scene& scene, const Settings& settings);

/// What to do about that. The setting would also take the backs of leaves and glass.
std::string_view singleSidedRemedy(const Scene& scene);

/// All that would gain much, for a scene that was baked with these settings to that pack.
std::vector<Advice> findHints(const Scene& scene, const Settings& settings, const MbInfo& pack);

}  // namespace meshbake
