#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include "platform/paths.hpp"

namespace meshbake::test {

#ifdef _WIN32
/// A path that passes for a string, as any does on Linux.
struct FilePath : std::filesystem::path {
  using path::path;
  FilePath(const path& other) : path(other) {}
  operator std::string() const { return textOf(*this); }
};
#else
using FilePath = std::filesystem::path;
#endif

/// A path in the checkout.
FilePath sourcePath(std::string_view relative);

/// A path in ../shared/corpus. See reportMissing() for when it is absent.
FilePath corpusPath(std::string_view relative);

/// A new folder, removed with all its content when this goes out of scope.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  [[nodiscard]] const FilePath& path() const { return path_; }
  FilePath operator/(std::string_view name) const { return path_ / name; }

  /// Makes a file, and the folders above it, and returns its path.
  FilePath write(std::string_view name, std::string_view content);

 private:
  FilePath path_;
};

}  // namespace meshbake::test
