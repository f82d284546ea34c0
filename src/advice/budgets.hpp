#pragma once

#include <string>
#include <vector>

#include "meshbake/unpack.hpp"
#include "reports/outcome.hpp"
#include "settings/settings.hpp"

namespace meshbake {

/// A sentence for each budget that the pack breaks, with the value, the limit, the worst meshes
/// and a remedy. Only then are its pages decoded.
std::vector<std::string> brokenBudgets(const PackSummary& summary, const PackFile& pack,
                                       const Budgets& budgets);

}  // namespace meshbake
