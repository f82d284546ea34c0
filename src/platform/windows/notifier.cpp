// To hear of changes in a folder, a program must hold it open, and then nobody can rename or move
// any folder above it. So on Windows the folders are polled.

#include "platform/notifier.hpp"

namespace meshbake {

Notifier::Notifier() = default;

// NOLINTBEGIN(readability-convert-member-functions-to-static)
Notifier::Coverage Notifier::watch(const WatchList& /*list*/) {
  return Coverage::kPartial;
}

void Notifier::wait() {}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace meshbake
