#include "reports/changes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <tuple>

#include "base/record.hpp"
#include "base/values.hpp"
#include "reports/report.hpp"

namespace meshbake {
namespace {

bool hasFigures(const Outcome* outcome) {
  return outcome != nullptr && outcome->status != Status::kFailed;
}

/// Whether a pack was baked or came from the cache is no difference.
Status verdictOf(const Outcome& outcome) {
  return outcome.succeeded() ? Status::kBaked : outcome.status;
}

/// Pairs models off, by one key after another.
class Matcher {
 public:
  enum class Means : uint8_t {
    kSameName,
    kSamePack,  ///< A rename, and where several have one key it does not matter which is which.
    kLikeness,  ///< A rename, if just one on each side has the key.
  };

  Matcher(std::span<const Outcome> before, std::span<const Outcome> after) {
    for (const Outcome& outcome : before) before_.push_back(&outcome);
    for (const Outcome& outcome : after) after_.push_back(&outcome);
  }

  /// An empty key matches nothing.
  void pairBy(Means means, const std::function<std::string(const Outcome&)>& key_of) {
    std::map<std::string, std::pair<std::vector<size_t>, std::vector<size_t>>> sides;
    for (size_t i = 0; i < before_.size(); ++i) sides[key_of(*before_[i])].first.push_back(i);
    for (size_t i = 0; i < after_.size(); ++i) sides[key_of(*after_[i])].second.push_back(i);
    sides.erase("");
    for (const auto& [key, both] : sides) {
      const auto& [olds, news] = both;
      if (means == Means::kLikeness && olds.size() + news.size() != 2) continue;
      for (size_t i = 0; i < std::min(olds.size(), news.size()); ++i) {
        changes_.push_back({std::exchange(before_[olds[i]], nullptr),
                            std::exchange(after_[news[i]], nullptr), means != Means::kSameName});
      }
    }
    std::erase(before_, nullptr);
    std::erase(after_, nullptr);
  }

  std::vector<Change> finish() {
    for (const Outcome* outcome : after_) changes_.push_back({nullptr, outcome});
    for (const Outcome* outcome : before_) changes_.push_back({outcome, nullptr});
    return std::move(changes_);
  }

 private:
  std::vector<const Outcome*> before_, after_;
  std::vector<Change> changes_;
};

}  // namespace

bool Change::differs() const {
  const auto facts = [](const Outcome& outcome) {
    return std::tuple(verdictOf(outcome), std::string_view(outcome.hash), outcome.pack.bytes,
                      outcome.pack.triangles, outcome.warnings.size());
  };
  return before == nullptr || after == nullptr || is_renamed || facts(*before) != facts(*after);
}

double Change::growth(uint64_t PackSummary::* figure) const {
  if (before != nullptr && after != nullptr && !(hasFigures(before) && hasFigures(after))) return 0;
  const auto value = [&](const Outcome* outcome) {
    return hasFigures(outcome) ? static_cast<double>(outcome->pack.*figure) : 0;
  };
  return value(after) - value(before);
}

std::string Change::remark() const {
  if (after == nullptr) return "removed";
  std::vector<std::string> parts;
  if (before == nullptr) parts.emplace_back("added");
  if (is_renamed) parts.push_back("renamed from " + before->name);
  if (!after->succeeded()) {
    parts.emplace_back(statusName(after->status));
  } else if (before != nullptr && !before->succeeded()) {
    parts.push_back(fmt::format("no longer {}", statusName(before->status)));
  }
  if (hasFigures(before) && hasFigures(after)) {
    if (before->warnings.size() != after->warnings.size()) {
      parts.push_back(fmt::format("{} (was {})", formatCount(after->warnings.size(), "warning"),
                                  before->warnings.size()));
    }
    if (parts.empty() && before->hash != after->hash && growth(&PackSummary::bytes) == 0) {
      parts.emplace_back("other content");
    }
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::vector<Change> compareModels(std::span<const Outcome> before, std::span<const Outcome> after) {
  namespace fs = std::filesystem;
  using enum Matcher::Means;
  Matcher matcher(before, after);
  matcher.pairBy(kSameName, [](const Outcome& outcome) { return reportedText(outcome.name); });
  matcher.pairBy(kSameName, [](const Outcome& outcome) {
    return fs::path(outcome.input).lexically_normal().generic_string();
  });
  const auto stem = [](const Outcome& outcome) { return fs::path(outcome.name).stem().string(); };
  matcher.pairBy(kSamePack, [&](const Outcome& outcome) {
    return outcome.hash.empty() ? "" : outcome.hash + stem(outcome);
  });
  matcher.pairBy(kSamePack, &Outcome::hash);
  // Moved or converted, and changed too.
  matcher.pairBy(kLikeness, stem);
  // Where a format has no names, meshes take the file's, so a rename changes the pack.
  matcher.pairBy(kLikeness, [](const Outcome& outcome) {
    const PackSummary& pack = outcome.pack;
    if (!hasFigures(&outcome)) return std::string();
    return record(pack.triangles, pack.vertices, pack.meshlets, pack.meshes, pack.instances,
                  pack.vertex_fill, pack.position_error);
  });

  std::vector<Change> changes = matcher.finish();
  std::ranges::stable_sort(changes, std::greater(), [](const Change& change) {
    const bool broke =
        change.after != nullptr && change.after->status == Status::kFailed && change.differs();
    return std::tuple(broke, std::abs(change.growth(&PackSummary::bytes)),
                      std::abs(change.growth(&PackSummary::triangles)), change.differs());
  });
  return changes;
}

std::string percentChange(double before, double after) {
  if (before == after) return "";
  return before == 0 ? "new" : fmt::format("{:+.1f}%", 100 * (after - before) / before);
}

std::string bytesChange(double growth) {
  if (growth == 0) return "";
  return (growth > 0 ? "+" : "-") + formatBytes(static_cast<uint64_t>(std::abs(growth)));
}

}  // namespace meshbake
