#include "platform/folders.hpp"

#include <algorithm>
#include <functional>

#include "platform/paths.hpp"
#include "platform/windows/win32.hpp"

namespace meshbake::platform {
namespace {

/// Calls `take` for each match whose name does not begin with a dot. Returns false on failure.
bool findEach(const std::string& pattern,
              const std::function<void(std::string, const WIN32_FIND_DATAW&)>& take) {
  WIN32_FIND_DATAW found = {};
  HANDLE search = FindFirstFileExW(pathOf(pattern).c_str(), FindExInfoBasic, &found,
                                   FindExSearchNameMatch, nullptr, FIND_FIRST_EX_LARGE_FETCH);
  if (search == INVALID_HANDLE_VALUE) return GetLastError() == ERROR_FILE_NOT_FOUND;
  for (bool more = true; more; more = FindNextFileW(search, &found) != 0) {
    if (found.cFileName[0] != L'.') take(textOf(found.cFileName), found);
  }
  FindClose(search);
  return true;
}

std::optional<std::pair<uint64_t, uint64_t>> identityOf(const std::string& path) {
  const Handle folder = openAttributes(pathOf(path));
  BY_HANDLE_FILE_INFORMATION status = {};
  if (!folder || GetFileInformationByHandle(folder.get(), &status) == 0) return std::nullopt;
  const uint64_t index = joinHalves(status.nFileIndexHigh, status.nFileIndexLow);
  // Some network drives number nothing.
  return {{status.dwVolumeSerialNumber, index != 0 ? index : std::hash<std::string>()(path)}};
}

}  // namespace

bool isFolder(const std::string& path) {
  const DWORD attributes = GetFileAttributesW(pathOf(path).c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
}

std::optional<FolderContent> listFolder(const std::string& path) {
  const auto identity = identityOf(path);
  if (!identity) return std::nullopt;
  FolderContent content;
  content.identity = *identity;
  const auto take = [&](std::string name, const WIN32_FIND_DATAW& found) {
    // Junctions and symbolic links, but not the folders of OneDrive, which are reparse points too.
    const bool is_link = (found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
                         IsReparseTagNameSurrogate(found.dwReserved0) != 0;
    if ((found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) == 0) {
      content.others.push_back(std::move(name));
    } else {
      (is_link ? content.links_to_folders : content.folders).push_back(std::move(name));
    }
  };
  if (!findEach(path + '*', take)) return std::nullopt;
  return content;
}

// The system matches only a last name, so this goes from one name with a wildcard to the next.
std::vector<std::string> pathsMatching(const std::string& pattern) {
  const size_t wildcard = pattern.find_first_of("*?");
  if (wildcard == std::string::npos) {
    return openAttributes(pathOf(pattern)) ? std::vector{pattern} : std::vector<std::string>();
  }
  const size_t begin = pattern.find_last_of("/:", wildcard) + 1;
  const size_t end = std::min(pattern.find('/', wildcard), pattern.size());
  std::vector<std::string> paths;
  findEach(pattern.substr(0, end), [&](const std::string& name, const WIN32_FIND_DATAW&) {
    if (name.find_first_of("*?") != std::string::npos) return;  // Only a foreign drive has such.
    for (std::string& path : pathsMatching(pattern.substr(0, begin) + name + pattern.substr(end))) {
      paths.push_back(std::move(path));
    }
  });
  std::ranges::sort(paths);
  return paths;
}

// A folder cannot be locked, so this takes the first and only instance of a pipe that is named for
// it. Unlike a mutex, that is known to all users' sessions, and is given up by closing it.
FolderLock::FolderLock(const std::string& folder) {
  const auto identity = identityOf(folder);
  if (!identity) return;
  const std::wstring name = LR"(\\.\pipe\meshbake-lock-)" + std::to_wstring(identity->first) +
                            L'-' + std::to_wstring(identity->second);
  constexpr DWORD kPauseMilliseconds = 5;
  for (;; Sleep(kPauseMilliseconds)) {
    handle_ = Handle(CreateNamedPipeW(name.c_str(), PIPE_ACCESS_INBOUND, PIPE_REJECT_REMOTE_CLIENTS,
                                      1, 0, 0, 0, nullptr));
    if (handle_ || GetLastError() != ERROR_PIPE_BUSY) return;
  }
}

}  // namespace meshbake::platform
