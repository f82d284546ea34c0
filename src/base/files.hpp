#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "meshbake/array.hpp"

namespace meshbake {

/// A regular file open for reading. Every failure is an Error that names the file and the cause.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] uint64_t size() const { return size_; }

  /// Fills `out` from `offset`. Any number of threads may call it at once.
  void read(uint64_t offset, std::span<uint8_t> out) const;

 private:
  std::filesystem::path path_;
  int descriptor_;
  uint64_t size_ = 0;
};

Array<uint8_t> readFile(const std::filesystem::path& path);

/// Writes a temporary file beside `path` and renames it, so that `path` is always whole.
void writeFile(const std::filesystem::path& path, std::span<const uint8_t> bytes);

}  // namespace meshbake
