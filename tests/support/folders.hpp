#pragma once

#include <filesystem>
#include <string_view>

namespace meshbake::test {

/// A path in the checkout.
std::filesystem::path sourcePath(std::string_view relative);

/// A path in ../shared/corpus. See reportMissing() for when it is absent.
std::filesystem::path corpusPath(std::string_view relative);

/// A new folder, removed with all its content when this goes out of scope.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

  /// Makes a file, and the folders above it, and returns its path.
  std::filesystem::path write(std::string_view name, std::string_view content);

 private:
  std::filesystem::path path_;
};

}  // namespace meshbake::test
