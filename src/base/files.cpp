#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <ctime>
#include <string>
#include <system_error>

#include "base/parallel.hpp"
#include "base/temporary_name.hpp"
#include "meshbake/error.hpp"

namespace meshbake {
namespace {

[[noreturn]] void fail(const std::filesystem::path& path, const std::string& cause) {
  throw Error(ErrorKind::kInputOutput, path.string() + ": " + cause);
}

std::string lastError() {
  return std::generic_category().message(errno);
}

int64_t nanoseconds(timespec time) {
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
}

/// Never waits for a pipe's writer, but does wait for a file server to give up its lease.
Descriptor openForReading(const std::filesystem::path& path) {
  const int number = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (number >= 0 || errno != EWOULDBLOCK) return Descriptor(number);
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

/// Writes all the bytes. It closes only a duplicate, since NFS reports a full disk at a close.
bool writeAll(const Descriptor& file, std::span<const uint8_t> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0) return false;
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
  return close(dup(file.get())) == 0;
}

void replaceFile(const std::filesystem::path& path, std::span<const uint8_t> bytes,
                 std::filesystem::file_status old) {
  const bool exists = std::filesystem::exists(old);
  const auto check = [&](bool done) {
    if (!done) fail(path, "cannot write: " + lastError());
  };
  const auto fill = [&](const Descriptor& file) {
    // Some file systems have no permissions to keep.
    if (exists)
      fchmod(file.get(), static_cast<mode_t>(old.permissions() & std::filesystem::perms::all));
    return writeAll(file, bytes);
  };
  const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
  // A file with no name leaves nothing behind even if the process is killed.
  if (const Descriptor file(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)); file) {
    check(fill(file));
    const std::string self = "/proc/self/fd/" + std::to_string(file.get());
    const auto link = [&](const char* name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (!exists && link(path.c_str())) return;
    if (const TemporaryName name(folder); link(name.get())) {
      check(rename(name.get(), path.c_str()) == 0);
      return;
    }
  }
  // Network file systems have no such files.
  const TemporaryName name(folder);
  const Descriptor file(open(name.get(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  check(file && fill(file) && rename(name.get(), path.c_str()) == 0);
}

bool holds(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  if (bytes.empty() || stampOf(path.c_str()).size != bytes.size()) return false;
  constexpr size_t kBlock = 1 << 18;
  std::atomic<bool> same = true;
  try {
    const InputFile file(path);
    parallelBlocks(bytes.size(), kBlock, [&](size_t begin, size_t end) {
      if (!same) return;
      Array<uint8_t> block(end - begin);
      file.read(begin, block);
      if (asText(block) != asText(bytes.subspan(begin, end - begin))) same = false;
    });
  } catch (const Error&) {
    return false;
  }
  return same;
}

}  // namespace

FileStamp stampOf(const char* path) {
  struct stat status = {};
  if (stat(path, &status) != 0) return {};
  return {std::max<uint64_t>(status.st_ino, 1), static_cast<uint64_t>(status.st_size),
          nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

int64_t fileClock() {
  timespec now = {};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return nanoseconds(now);
}

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(openForReading(path_)) {
  if (!descriptor_) fail(path_, "cannot open: " + lastError());
  struct stat status = {};
  if (fstat(descriptor_.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    fail(path_, "not a regular file");
  }
  size_ = static_cast<uint64_t>(status.st_size);
}

void InputFile::read(uint64_t offset, std::span<uint8_t> out) const {
  while (!out.empty()) {
    const ssize_t count =
        pread(descriptor_.get(), out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0) fail(path_, "cannot read: " + lastError());
    if (count == 0) fail(path_, "changed while it was being read; try again");
    offset += static_cast<uint64_t>(count);
    out = out.subspan(static_cast<size_t>(count));
  }
}

Array<uint8_t> readFile(const std::filesystem::path& path) {
  const InputFile file(path);
  Array<uint8_t> bytes(file.size());
  parallelBlocks(bytes.size(), size_t{8} << 20, [&](size_t begin, size_t end) {
    file.read(begin, std::span(bytes).subspan(begin, end - begin));
  });
  return bytes;
}

void writeFile(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  namespace fs = std::filesystem;
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  if (!fs::exists(status)) {
    replaceFile(path, bytes, status);
  } else if (fs::is_regular_file(status)) {
    replaceFile(fs::is_symlink(path, absent) ? fs::canonical(path) : path, bytes, status);
  } else if (const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
             !file || !writeAll(file, bytes)) {
    fail(path, "cannot write: " + lastError());
  }
}

bool updateFile(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  if (holds(path, bytes)) return false;
  writeFile(path, bytes);
  return true;
}

void makeFolders(const std::filesystem::path& path) {
  std::error_code error;
  if (!path.empty()) std::filesystem::create_directories(path, error);
  if (error) fail(path, "cannot make the folder: " + error.message());
}

}  // namespace meshbake
