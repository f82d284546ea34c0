#pragma once

// What differs between the models of two reports.

#include <span>
#include <string>
#include <vector>

#include "reports/outcome.hpp"

namespace meshbake {

/// One model in two reports. One that came or went is null in the other.
struct Change {
  const Outcome* before = nullptr;
  const Outcome* after = nullptr;
  bool is_renamed = false;

  /// Whether the name, the pack, the success or the count of warnings differs.
  [[nodiscard]] bool differs() const;
  /// Of one of the pack's figures. It is 0 if the model failed in either report.
  [[nodiscard]] double growth(uint64_t PackSummary::* figure) const;
  /// What the figures do not tell, as "renamed from a.glb, over-budget". May be empty.
  [[nodiscard]] std::string remark() const;
};

/// Pairs the models by name, and then the rest by their packs. Those that newly fail come first,
/// then the others by how far their size changed.
std::vector<Change> compareModels(std::span<const Outcome> before, std::span<const Outcome> after);

/// As "+12.5%", or empty if the two are equal.
std::string percentChange(double before, double after);

/// As "+1.2 kB", or empty for 0.
std::string bytesChange(double growth);

}  // namespace meshbake
