#include "platform/files.hpp"

#include <algorithm>
#include <array>
#include <system_error>

#include "platform/paths.hpp"
#include "platform/windows/win32.hpp"

namespace meshbake {
namespace {

/// From tenths of microseconds since 1601.
int64_t nanoseconds(uint64_t time) {
  constexpr uint64_t kYear1970 = 116'444'736'000'000'000;
  return static_cast<int64_t>((time - kYear1970) * 100);
}

OVERLAPPED placeAt(uint64_t offset) {
  OVERLAPPED place = {};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

/// Network drives refuse larger reads and writes.
DWORD oneTransfer(size_t bytes) {
  return static_cast<DWORD>(std::min<size_t>(bytes, 16 << 20));
}

/// Unlike FILE_FLAG_DELETE_ON_CLOSE, this can be taken back.
bool setDeleteOnClose(const platform::Handle& file, bool deletes) {
  FILE_DISPOSITION_INFO fate = {static_cast<BOOLEAN>(deletes)};
  return SetFileInformationByHandle(file.get(), FileDispositionInfo, &fate, sizeof fate) != 0;
}

}  // namespace

FileStamp stampOf(const char* path) {
  return stampOf(pathOf(path));
}

FileStamp stampOf(const std::filesystem::path& path) {
  const platform::Handle file = platform::openAttributes(path);
  BY_HANDLE_FILE_INFORMATION status = {};
  FILE_BASIC_INFO times = {};
  if (!file || GetFileInformationByHandle(file.get(), &status) == 0) return {};
  GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times);
  const int64_t modified = nanoseconds(times.LastWriteTime.QuadPart);
  return {std::max<uint64_t>(platform::joinHalves(status.nFileIndexHigh, status.nFileIndexLow), 1),
          platform::joinHalves(status.nFileSizeHigh, status.nFileSizeLow), modified,
          // FAT keeps no such time.
          times.ChangeTime.QuadPart != 0 ? nanoseconds(times.ChangeTime.QuadPart) : modified};
}

int64_t fileClock() {
  FILETIME now = {};
  GetSystemTimeAsFileTime(&now);
  return nanoseconds(platform::joinHalves(now.dwHighDateTime, now.dwLowDateTime));
}

namespace platform {

// Its caller may be on the way to lastError().
Handle::~Handle() {
  const DWORD error = GetLastError();
  if (*this) CloseHandle(get());
  SetLastError(error);
}

std::string lastError() {
  const DWORD code = GetLastError();
  if (code == ERROR_SHARING_VIOLATION || code == ERROR_LOCK_VIOLATION) {
    return "another program has it open; close it there and try again";
  }
  if (code == ERROR_FILE_READ_ONLY) return "it is read-only; check it out, or clear that attribute";
  return std::system_category().default_error_condition(static_cast<int>(code)).message();
}

File::File(const std::filesystem::path& path, Mode mode) {
  constexpr auto kWays =
      std::to_array<std::pair<DWORD, DWORD>>({{GENERIC_READ, OPEN_EXISTING},
                                              {GENERIC_READ | GENERIC_WRITE, CREATE_NEW},
                                              {GENERIC_WRITE, OPEN_EXISTING},
                                              {GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS},
                                              {GENERIC_READ | GENERIC_WRITE | DELETE, CREATE_NEW}});
  const auto [access, creation] = kWays.at(static_cast<size_t>(mode));
  // A folder opens too, so that size() can tell what is wrong with it.
  const DWORD flags = mode == Mode::kRead ? FILE_FLAG_BACKUP_SEMANTICS : FILE_ATTRIBUTE_NORMAL;
  handle_ = Handle(CreateFileW(path.c_str(), access, kShareAll, nullptr, creation, flags, nullptr));
  if (mode == Mode::kFleeting && handle_ && !setDeleteOnClose(handle_, true)) {
    handle_ = Handle();
    removeFile(path);
  }
}

std::optional<uint64_t> File::size() const {
  BY_HANDLE_FILE_INFORMATION status = {};
  if (GetFileType(handle_.get()) != FILE_TYPE_DISK ||
      GetFileInformationByHandle(handle_.get(), &status) == 0 ||
      (status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
    return std::nullopt;
  }
  return joinHalves(status.nFileSizeHigh, status.nFileSizeLow);
}

std::optional<size_t> File::read(uint64_t offset, std::span<uint8_t> out) const {
  OVERLAPPED place = placeAt(offset);
  DWORD count = 0;
  if (ReadFile(handle_.get(), out.data(), oneTransfer(out.size()), &count, &place) == 0 &&
      GetLastError() != ERROR_HANDLE_EOF) {
    return std::nullopt;
  }
  return count;
}

bool File::write(uint64_t offset, std::span<const uint8_t> bytes) const {
  DWORD count = 0;
  for (size_t done = 0; done < bytes.size(); done += count) {
    OVERLAPPED place = placeAt(offset + done);
    const DWORD size = oneTransfer(bytes.size() - done);
    if (WriteFile(handle_.get(), &bytes[done], size, &count, &place) == 0) return false;
  }
  return true;
}

bool File::close() {
  handle_ = Handle();
  return true;
}

bool File::keepAs(const std::filesystem::path& path) const {
  if (!setDeleteOnClose(handle_, false)) return false;
  std::wstring now(32768, L'\0');  // The longest path there is.
  now.resize(GetFinalPathNameByHandleW(handle_.get(), now.data(), static_cast<DWORD>(now.size()),
                                       FILE_NAME_OPENED));
  if (!now.empty() && MoveFileExW(now.c_str(), path.c_str(), 0) != 0) return true;
  setDeleteOnClose(handle_, true);
  return false;
}

// A file takes the access rights of its folder.
void File::setPermissions(std::filesystem::perms /*permissions*/) const {}

void File::lock() const {
  OVERLAPPED place = {};
  LockFileEx(handle_.get(), LOCKFILE_EXCLUSIVE_LOCK, 0, MAXDWORD, MAXDWORD, &place);
}

bool moveFile(const std::filesystem::path& from, const std::filesystem::path& to) {
  // Virus scanners and indexers open each new file for a moment.
  constexpr int kTries = 100;
  constexpr DWORD kPauseMilliseconds = 20;
  for (int tries = 1; MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) == 0;
       ++tries) {
    DWORD error = GetLastError();
    // This is said of an open target too.
    if (error == ERROR_ACCESS_DENIED) {
      const DWORD attributes = GetFileAttributesW(to.c_str());
      if ((attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) {
        error = (attributes & FILE_ATTRIBUTE_READONLY) != 0 ? ERROR_FILE_READ_ONLY
                                                            : ERROR_SHARING_VIOLATION;
      }
    }
    SetLastError(error);
    if (error != ERROR_SHARING_VIOLATION || tries == kTries) return false;
    Sleep(kPauseMilliseconds);
  }
  return true;
}

void touchFile(const std::filesystem::path& path) {
  FILETIME now = {};
  GetSystemTimeAsFileTime(&now);
  SetFileTime(openAttributes(path, FILE_WRITE_ATTRIBUTES).get(), nullptr, nullptr, &now);
}

void removeFile(const std::filesystem::path& path) {
  if (SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL) != 0) DeleteFileW(path.c_str());
}

}  // namespace platform
}  // namespace meshbake
