#pragma once

#include <filesystem>
#include <string>

namespace meshbake::platform {

/// A shared library, which stays loaded.
class Library {
 public:
  /// A bare name is looked for where the system keeps libraries.
  explicit Library(const std::filesystem::path& file);
  explicit operator bool() const { return handle_ != nullptr; }

  /// Null if it or the library is missing.
  [[nodiscard]] void* find(const char* function) const;

  /// Why this thread last failed to load one, or to find a function.
  static std::string lastError();

 private:
  void* handle_;
};

}  // namespace meshbake::platform
