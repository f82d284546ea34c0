#include "processes/folder_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

namespace meshbake {

FolderLock::FolderLock(const std::string& folder)
    : folder_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  flock(folder_.get(), LOCK_EX);
}

}  // namespace meshbake
