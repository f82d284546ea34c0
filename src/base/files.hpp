#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "meshbake/array.hpp"
#include "platform/files.hpp"
#include "platform/paths.hpp"

namespace meshbake {

/// In lower case, with its dot.
inline std::string extensionOf(const std::filesystem::path& path) {
  return lowerCase(textOf(path.extension()));
}

/// Bytes that need not fit in memory. Any number of threads may read them at once.
struct ByteSource {
  uint64_t size = 0;
  std::function<void(uint64_t offset, std::span<uint8_t> out)> read;

  /// Calls `visit` for consecutive blocks that are all of them.
  void forEachBlock(const std::function<void(std::span<const uint8_t>)>& visit) const;
};

/// The bytes must outlive it.
ByteSource sourceOf(std::span<const uint8_t> bytes);
/// It keeps the file open, as InputFile does.
ByteSource sourceOfFile(const std::filesystem::path& path);

/// A regular file open for reading. Every failure is an Error that names the file and the cause.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] uint64_t size() const { return size_; }

  /// Fills `out` from `offset`. Any number of threads may call it at once.
  void read(uint64_t offset, std::span<uint8_t> out) const;

 private:
  std::filesystem::path path_;
  platform::File file_;
  uint64_t size_ = 0;
};

Array<uint8_t> readFile(const std::filesystem::path& path);

/// Room on disk that has no name, so that nothing is left of it however the process ends. Any
/// number of threads may use it at once. Every failure is an Error that gives the cause.
class ScratchFile {
 public:
  /// Errors name `subject`, or else the folder.
  explicit ScratchFile(const std::filesystem::path& folder,
                       const std::filesystem::path& subject = {});

  [[nodiscard]] uint64_t size() const { return size_; }

  /// Returns the offset of the bytes.
  uint64_t append(std::span<const uint8_t> bytes);
  /// May go past the end. A gap reads as zeros.
  void write(uint64_t offset, std::span<const uint8_t> bytes);
  /// Fills `out` from `offset`.
  void read(uint64_t offset, std::span<uint8_t> out) const;
  /// What it holds now, for as long as it lives.
  [[nodiscard]] ByteSource bytes() const;

 private:
  friend class OutputFile;

  std::filesystem::path subject_;
  platform::File file_;
  std::atomic<uint64_t> size_ = 0;
};

/// Where to make scratch files on the way to an output: its folder, or the nearest above that
/// exists; for a device or pipe, the system's temporary folder.
std::filesystem::path scratchFolderFor(const std::filesystem::path& output);

/// A file that is written piece by piece, and that nobody sees before commit().
class OutputFile : public ScratchFile {
 public:
  /// The folder of `path` need not exist before commit().
  explicit OutputFile(const std::filesystem::path& path)
      : ScratchFile(scratchFolderFor(path), path) {}

  /// Puts it in place as writeFile() does. It can then be neither read nor written.
  void commit() { commitAs(subject_); }
  void commitAs(const std::filesystem::path& path);
  /// The same, unless the file holds these bytes already. Returns whether it wrote.
  bool commitIfChanged();
};

/// Writes a new file beside `path` and renames it, so that `path` is always whole and keeps its
/// permissions. A link is followed, and a device or pipe is written in place.
void writeFile(const std::filesystem::path& path, std::span<const uint8_t> bytes);

/// The same, unless the file holds these bytes already. Returns whether it wrote.
bool updateFile(const std::filesystem::path& path, std::span<const uint8_t> bytes);
bool updateFile(const std::filesystem::path& path, const ByteSource& bytes);

/// Makes a folder and those above it, if they are missing.
void makeFolders(const std::filesystem::path& path);

/// Makes Ctrl-C and its like end the process only when no temporary file of writeFile() is left.
void guardWritesFromSignals();

}  // namespace meshbake
