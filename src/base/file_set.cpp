#include "base/file_set.hpp"

#include <ranges>
#include <string>
#include <tuple>
#include <vector>

#include "base/temporary_name.hpp"
#include "meshbake/error.hpp"

namespace meshbake {

namespace fs = std::filesystem;

ScratchFile& FileSet::add(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    throw Error(ErrorKind::kInputOutput, textOf(path) + ": cannot write: not a regular file");
  }
  Change& change = changes_.emplace_back();
  change.path = fs::exists(old) ? fs::canonical(path) : path;
  return change.content.emplace(path);
}

// All the old files go before the first new one comes, so even a kill leaves no mixture.
void FileSet::commit() {
  struct Step {
    explicit Step(Change& own)
        : change(own), fresh(own.path.parent_path()), old(own.path.parent_path()) {}

    Change& change;
    TemporaryName fresh, old;
  };
  std::list<Step> steps(changes_.begin(), changes_.end());
  for (const Step& step : steps) {
    if (!step.change.content) continue;
    step.change.content->commitAs(step.fresh.get());
    std::error_code absent;
    const fs::file_status old = fs::status(step.change.path, absent);
    if (fs::exists(old)) fs::permissions(step.fresh.get(), old.permissions(), absent);
  }
  std::vector<std::pair<const fs::path*, const fs::path*>> done;
  const auto move = [&](const Change& change, const fs::path& from, const fs::path& to) {
    if (platform::moveFile(from, to)) {
      done.emplace_back(&from, &to);
      return;
    }
    const std::string cause = platform::lastError();
    std::error_code absent;
    if (&from == &change.path && !fs::exists(fs::symlink_status(from, absent))) return;
    for (const auto& [before, now] : std::views::reverse(done)) {
      std::ignore = platform::moveFile(*now, *before);
    }
    throw Error(ErrorKind::kInputOutput, textOf(change.path) + ": cannot write: " + cause);
  };
  for (const Step& step : std::views::reverse(steps)) {
    move(step.change, step.change.path, step.old.get());
  }
  for (const Step& step : steps) {
    if (step.change.content) move(step.change, step.fresh.get(), step.change.path);
  }
  changes_.clear();
}

}  // namespace meshbake
