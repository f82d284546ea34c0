#pragma once

#include <filesystem>
#include <list>
#include <optional>

#include "base/files.hpp"

namespace meshbake {

/// Files that make sense only together. Nothing changes before commit(), which makes all the
/// changes or none. Every failure is an Error that names the file.
class FileSet {
 public:
  /// A regular file, to be written before commit(). It lives as long as this does.
  ScratchFile& add(const std::filesystem::path& path);
  void remove(const std::filesystem::path& path) { changes_.emplace_back().path = path; }
  /// The file that was added first is the last to go and the first to come.
  void commit();

 private:
  struct Change {
    std::filesystem::path path;
    std::optional<OutputFile> content;  ///< None removes the file.
  };

  std::list<Change> changes_;
};

}  // namespace meshbake
