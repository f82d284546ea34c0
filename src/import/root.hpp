#pragma once

#include <filesystem>

namespace meshbake::import {

/// The folder under which the files that a model names must lie. See ImportOptions::root.
class Root {
 public:
  Root(const std::filesystem::path& model, const std::filesystem::path& given);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// With links resolved. The path need not exist.
  [[nodiscard]] bool holds(const std::filesystem::path& path) const;
  /// The same, but false where that refuses, as for a name that this system cannot have.
  [[nodiscard]] bool reaches(const std::filesystem::path& path) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace meshbake::import
