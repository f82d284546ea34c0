#include "base/file_set.hpp"

#include <cstdio>
#include <cstring>
#include <ranges>
#include <vector>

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
    throw Error(ErrorKind::kInputOutput, path.string() + ": cannot write: not a regular file");
  }
  const char* fresh = add(fs::exists(old) ? fs::canonical(path) : path, true).fresh.get();
  try {
    writeFile(fresh, bytes);
  } catch (const Error& error) {
    throw Error(error.kind(), path.string() + (error.what() + std::strlen(fresh)));
  }
  if (fs::exists(old)) fs::permissions(fresh, old.permissions(), ignored);
}

void FileSet::remove(const fs::path& path) {
  add(path, false);
}

// All the old files go before the first new one comes, so even a kill leaves no mixture.
void FileSet::commit() {
  std::vector<std::pair<const char*, const char*>> done;
  const auto move = [&](const Change& change, const char* from, const char* to) {
    if (std::rename(from, to) == 0) {
      done.emplace_back(from, to);
      return;
    }
    if (errno == ENOENT && from == change.path.c_str()) return;
    const std::string cause = std::strerror(errno);
    for (const auto& [before, now] : std::views::reverse(done)) std::rename(now, before);
    throw Error(ErrorKind::kInputOutput, change.path.string() + ": cannot write: " + cause);
  };
  for (const Change& change : std::views::reverse(changes_)) {
    move(change, change.path.c_str(), change.old.get());
  }
  for (const Change& change : changes_) {
    if (change.is_write) move(change, change.fresh.get(), change.path.c_str());
  }
  changes_.clear();
}

}  // namespace meshbake
