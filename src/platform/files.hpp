#pragma once

// Files as the system has them. What returns false or nothing leaves its cause for lastError().

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "platform/handle.hpp"

namespace meshbake {

/// What changes whenever a file does. All zeros for a file that does not exist.
struct FileStamp {
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified = 0;  ///< Nanoseconds since 1970; programs can set it.
  int64_t changed = 0;   ///< The same, but only the system sets it.

  [[nodiscard]] bool exists() const { return inode != 0; }
  bool operator==(const FileStamp&) const = default;
};

/// Follows links. The first takes UTF-8, and spares parsing a path.
FileStamp stampOf(const char* path);
FileStamp stampOf(const std::filesystem::path& path);

/// The clock that stamps files: a change from now on is stamped with at least this.
int64_t fileClock();

namespace platform {

/// Why this thread's last call to the system failed, in words.
std::string lastError();

class File {
 public:
  enum class Mode : uint8_t {
    kRead,    ///< Never waits for a pipe's writer, and keeps no other program from writing.
    kCreate,  ///< Reads and writes, and fails if the name is taken.
    kWrite,   ///< For a device or pipe.
    kUpdate,  ///< Reads and writes, and makes the file if it is missing.
    /// As kCreate, for a file that vanishes when it is closed, however the process ends. On Linux
    /// it has no name meanwhile. Fails where the file system has no such files.
    kFleeting,
  };

  File() = default;
  File(const std::filesystem::path& path, Mode mode);
  explicit operator bool() const { return static_cast<bool>(handle_); }

  /// Nothing unless it is a regular file.
  [[nodiscard]] std::optional<uint64_t> size() const;
  /// Returns how many bytes it read, which may be fewer. Threads may call it at once.
  [[nodiscard]] std::optional<size_t> read(uint64_t offset, std::span<uint8_t> out) const;
  /// Writes all the bytes. Threads may call it at once. A pipe takes no notice of the offset.
  [[nodiscard]] bool write(uint64_t offset, std::span<const uint8_t> bytes) const;
  /// Some file systems report a failed write only now.
  [[nodiscard]] bool close();
  /// Makes a kFleeting file stay, under a free name on its file system.
  [[nodiscard]] bool keepAs(const std::filesystem::path& path) const;
  /// Where the file system has such permissions.
  void setPermissions(std::filesystem::perms permissions) const;
  /// Until it is closed, other processes wait for their locks on this file.
  void lock() const;

 private:
  Handle handle_;
};

/// Renames in one step, over any file of the new name. Windows lets no open file be renamed or
/// replaced, so there it waits two seconds for another program to let go.
[[nodiscard]] bool moveFile(const std::filesystem::path& from, const std::filesystem::path& to);

/// Sets the time of modification to now, which takes only the right to write.
void touchFile(const std::filesystem::path& path);

/// Even one that is read-only.
void removeFile(const std::filesystem::path& path);

}  // namespace platform
}  // namespace meshbake
