#pragma once

// A pack records no path, so a folder of packs has a ledger: a file that says of each pack which
// model of which tree it came from, in which shard, and its hash. Losing an entry is safe, since
// only a pack that has one is ever deleted. Each shard's entries are in a file of their own, so
// that the shards' folders can be copied together.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "batch/plan.hpp"
#include "reports/outcome.hpp"

namespace meshbake {

/// That of a shard goes on with `-I-of-N`.
inline constexpr std::string_view kLedgerName = ".meshbake-ledger";

struct LedgerResult {
  Orphans orphans;
  std::vector<std::string> warnings;
  std::vector<std::string> errors;  ///< For the orphans that could not be deleted.
};

/// Enters the packs of the plan's trees, finds their orphans, and deletes those for whose models
/// the settings say `prune`. Does nothing unless the plan names a folder.
///
/// An orphan is a pack that a bake of one of those trees wrote, by this shard if there are shards,
/// whose model is gone and not excluded, and which no model of this or another tree would write.
/// It is deleted only if it has the very bytes that were written.
LedgerResult updateLedger(const Plan& plan, std::span<const Outcome> outcomes,
                          SettingsResolver& resolver);

}  // namespace meshbake
