#pragma once

#include <filesystem>

namespace meshbake {

/// A hidden name that no file of the folder has.
std::filesystem::path freeNameIn(const std::filesystem::path& folder);

/// Holds such a name. While it lives, the signals of guardWritesFromSignals() wait;
/// afterwards, a file of that name is removed.
class TemporaryName {
 public:
  explicit TemporaryName(const std::filesystem::path& folder);
  ~TemporaryName();
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;

  [[nodiscard]] const std::filesystem::path& get() const { return path_; }

  /// As platform::moveFile().
  [[nodiscard]] bool moveTo(const std::filesystem::path& path);

 private:
  std::filesystem::path path_;
  bool has_moved_ = false;
};

}  // namespace meshbake
