#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <system_error>

namespace meshbake {
namespace {

int64_t nanoseconds(timespec time) {
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
}

}  // namespace

FileStamp stampOf(const char* path) {
  struct stat status = {};
  if (stat(path, &status) != 0) return {};
  return {std::max<uint64_t>(status.st_ino, 1), static_cast<uint64_t>(status.st_size),
          nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

FileStamp stampOf(const std::filesystem::path& path) {
  return stampOf(path.c_str());
}

int64_t fileClock() {
  timespec now = {};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return nanoseconds(now);
}

namespace platform {

Handle::~Handle() {
  if (*this) close(get());
}

std::string lastError() {
  return std::generic_category().message(errno);
}

File::File(const std::filesystem::path& path, Mode mode) {
  if (mode == Mode::kFleeting) {
    handle_ =
        Handle(open((path.parent_path() / ".").c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, 0666));
    return;
  }
  constexpr std::array kFlags = {O_RDONLY | O_NONBLOCK, O_RDWR | O_CREAT | O_EXCL, O_WRONLY,
                                 O_RDWR | O_CREAT};
  const int flags = kFlags.at(static_cast<size_t>(mode)) | O_CLOEXEC;
  int number = open(path.c_str(), flags, 0666);
  // It does wait for a file server to give up its lease.
  if (number < 0 && errno == EWOULDBLOCK) number = open(path.c_str(), flags & ~O_NONBLOCK, 0666);
  handle_ = Handle(number);
}

std::optional<uint64_t> File::size() const {
  struct stat status = {};
  if (fstat(handle_.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

std::optional<size_t> File::read(uint64_t offset, std::span<uint8_t> out) const {
  const ssize_t count = pread(handle_.get(), out.data(), out.size(), static_cast<off_t>(offset));
  if (count < 0) return std::nullopt;
  return count;
}

bool File::write(uint64_t offset, std::span<const uint8_t> bytes) const {
  while (!bytes.empty()) {
    ssize_t count = pwrite(handle_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == ESPIPE) count = ::write(handle_.get(), bytes.data(), bytes.size());
    if (count < 0) return false;
    offset += static_cast<size_t>(count);
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
  return true;
}

bool File::close() {
  const Handle file = std::move(handle_);
  return ::close(dup(file.get())) == 0;  // NFS reports a full disk at the first close.
}

bool File::keepAs(const std::filesystem::path& path) const {
  // AT_EMPTY_PATH would do without /proc, but takes a privilege.
  const std::string self = "/proc/self/fd/" + std::to_string(handle_.get());
  return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void File::setPermissions(std::filesystem::perms permissions) const {
  fchmod(handle_.get(), static_cast<mode_t>(permissions & std::filesystem::perms::all));
}

void File::lock() const {
  flock(handle_.get(), LOCK_EX);
}

bool moveFile(const std::filesystem::path& from, const std::filesystem::path& to) {
  return std::rename(from.c_str(), to.c_str()) == 0;
}

void touchFile(const std::filesystem::path& path) {
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

void removeFile(const std::filesystem::path& path) {
  unlink(path.c_str());
}

}  // namespace platform
}  // namespace meshbake
