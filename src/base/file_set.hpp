#pragma once

#include <cstdint>
#include <filesystem>
#include <list>
#include <mutex>
#include <span>

#include "base/temporary_name.hpp"

namespace meshbake {

/// Files that make sense only together. Nothing changes before commit(), which makes all the
/// changes or none. Every failure is an Error that names the file.
class FileSet {
 public:
  /// As writeFile(), for regular files. Any number of threads may call it at once.
  void write(const std::filesystem::path& path, std::span<const uint8_t> bytes);
  void remove(const std::filesystem::path& path);
  /// The file that was named first is the last to go and the first to come.
  void commit();

 private:
  struct Change {
    Change(const std::filesystem::path& place, bool writes)
        : path(place), is_write(writes), fresh(place.parent_path()), old(place.parent_path()) {}

    std::filesystem::path path;
    bool is_write;
    TemporaryName fresh, old;
  };
  const Change& add(const std::filesystem::path& path, bool is_write);

  std::mutex mutex_;
  std::list<Change> changes_;
};

}  // namespace meshbake
