#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "meshbake/array.hpp"
#include "meshbake/shader.h"

namespace meshbake {

/// Numbers the items, which are below `limit`, in order of first use, and lists what they were. It
/// takes time in their count and not in the limit.
inline Array<uint32_t> renumber(std::span<uint32_t> items, size_t limit) {
  thread_local std::vector<uint32_t> kept_ids;  // All MB_NONE between calls.
  if (kept_ids.size() < limit) kept_ids.resize(limit, MB_NONE);
  uint32_t* const ids = kept_ids.data();
  Array<uint32_t> used(items.size() + 1);
  uint32_t count = 0;
  for (uint32_t& item : items) {
    used[count] = item;
    const uint32_t id = ids[item] = std::min(ids[item], count);
    count += id == count ? 1 : 0;
    item = id;
  }
  used.resize(count);
  for (const uint32_t item : used) ids[item] = MB_NONE;
  return used;
}

}  // namespace meshbake
