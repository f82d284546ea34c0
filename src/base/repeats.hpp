#pragma once

#include <algorithm>

namespace meshbake {

/// Sorts the items, and keeps each once.
template <class Vector>
void dropRepeats(Vector& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
  items.shrink_to_fit();
}

}  // namespace meshbake
