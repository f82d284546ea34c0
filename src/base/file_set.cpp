#include "base/file_set.hpp"

#include <ranges>
#include <vector>

#include <string>
#include <tuple>
#include "base/files.hpp"
#include "meshbake/error.hpp"

namespace meshbake {

namespace fs = std::filesystem;

const FileSet::Change& FileSet::add(const fs::path& path, bool is_write) {
  const std::scoped_lock lock(mutex_);
  return changes_.emplace_back(path, is_write);
}

void FileSet::write(const fs::path& path, std::span<const uint8_t> bytes) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    throw Error(ErrorKind::kInputOutput, textOf(path) + ": cannot write: not a regular file");
  }
  const fs::path& fresh = add(fs::exists(old) ? fs::canonical(path) : path, true).fresh.get();
  try {
    writeFile(fresh, bytes);
  } catch (const Error& error) {
    throw Error(error.kind(), textOf(path) + (error.what() + textOf(fresh).size()));
  }
  if (fs::exists(old)) fs::permissions(fresh, old.permissions(), ignored);
}

void FileSet::remove(const fs::path& path) {
  add(path, false);
}

// All the old files go before the first new one comes, so even a kill leaves no mixture.
void FileSet::commit() {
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
  for (const Change& change : std::views::reverse(changes_))
    move(change, change.path, change.old.get());
  for (const Change& change : changes_) {
    if (change.is_write) move(change, change.fresh.get(), change.path);
  }
  changes_.clear();
}

}  // namespace meshbake
