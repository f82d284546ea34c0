#include "platform/folders.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <memory>

namespace meshbake::platform {
namespace {

bool isFolderAt(int parent, const char* name, int flags) {
  struct stat status = {};
  return fstatat(parent, name, &status, flags) == 0 && S_ISDIR(status.st_mode);
}

}  // namespace

bool isFolder(const std::string& path) {
  return isFolderAt(AT_FDCWD, path.c_str(), 0);
}

std::optional<FolderContent> listFolder(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  struct stat status = {};
  if (!folder || fstat(dirfd(folder.get()), &status) != 0) return std::nullopt;
  FolderContent content;
  content.identity = {status.st_dev, status.st_ino};
  while (const dirent* entry = readdir(folder.get())) {
    const char* const name = entry->d_name;
    if (name[0] == '.') continue;
    const auto leadsToFolder = [&](int flags) {
      return entry->d_type != DT_REG && isFolderAt(dirfd(folder.get()), name, flags);
    };
    if (entry->d_type == DT_DIR || leadsToFolder(AT_SYMLINK_NOFOLLOW)) {
      content.folders.emplace_back(name);
    } else {
      (leadsToFolder(0) ? content.links_to_folders : content.others).emplace_back(name);
    }
  }
  return content;
}

std::vector<std::string> pathsMatching(const std::string& pattern) {
  glob_t found = {};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

FolderLock::FolderLock(const std::string& folder)
    : handle_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  flock(handle_.get(), LOCK_EX);
}

}  // namespace meshbake::platform
