#include "platform/notifier.hpp"

#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace meshbake {
namespace {

constexpr uint32_t kEvents = IN_ONLYDIR | IN_MASK_ADD | IN_CREATE | IN_DELETE | IN_MOVE |
                             IN_CLOSE_WRITE | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF;

/// inotify tells only of what this machine does to a file.
bool isShared(const std::string& folder) {
  // NFS, three kinds of SMB, FUSE, 9P, Ceph and two kinds of AFS, as <linux/magic.h> has them.
  constexpr auto kSystems =
      std::to_array<uint32_t>({0x6969, 0x517B, 0xFE534D42, 0xFF534D42, 0x65735546, 0x01021997,
                               0x00C36400, 0x5346414F, 0x6B414653});
  struct statfs status = {};
  return statfs(folder.c_str(), &status) == 0 &&
         std::ranges::count(kSystems, static_cast<uint32_t>(status.f_type)) > 0;
}

}  // namespace

Notifier::Notifier() : queue_(inotify_init1(IN_CLOEXEC)) {}

Notifier::Coverage Notifier::watch(const WatchList& list) {
  Coverage coverage = Coverage::kAsBefore;
  std::map<int, std::set<std::string>> names;
  for (const auto& [folder, wanted] : list) {
    // Where only some names matter, as in /tmp, each write to another file would wake us.
    const uint32_t events = kEvents | (wanted.contains("") ? IN_MODIFY : 0);
    const int number = inotify_add_watch(queue_.get(), folder.c_str(), events);
    if (number < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES)) continue;
    if (number < 0 || isShared(folder)) coverage = Coverage::kPartial;
    names[number].insert(wanted.begin(), wanted.end());
  }
  for (const auto& [number, old] : names_) {
    if (!names.contains(number)) inotify_rm_watch(queue_.get(), number);
  }
  for (const auto& [number, wanted] : names) {
    if (!std::ranges::includes(names_[number], wanted)) {
      coverage = std::max(coverage, Coverage::kWider);
    }
  }
  names_ = std::move(names);
  return coverage;
}

void Notifier::wait() {
  // Room for a thousand events or so, which then cause one look and not many.
  std::string events(size_t{64} << 10, '\0');
  for (;;) {
    const ssize_t size = read(queue_.get(), events.data(), events.size());
    if (size <= 0) return;
    inotify_event event = {};
    for (size_t at = 0; at < static_cast<size_t>(size); at += sizeof event + event.len) {
      std::memcpy(&event, &events[at], sizeof event);
      if ((event.mask & IN_Q_OVERFLOW) != 0) return;
      const auto folder = names_.find(event.wd);
      if (folder == names_.end()) continue;
      // An event without a name is about the folder itself.
      if (event.len == 0 || folder->second.contains("") ||
          folder->second.contains(&events[at + sizeof event])) {
        return;
      }
    }
  }
}

}  // namespace meshbake
