#include "verify/pairing.hpp"

#include <algorithm>
#include <vector>

#include "meshbake/shader.h"

namespace meshbake {

// Grows the pairing along augmenting paths, found breadth first.
std::optional<std::pair<size_t, size_t>> findUnpaired(size_t count, const Fits& fits,
                                                      size_t hint_kinds, const Hint& hint) {
  std::vector<uint32_t> right_of(count, MB_NONE);
  std::vector<uint32_t> left_of(count, MB_NONE);
  for (size_t kind = 0; kind < hint_kinds; ++kind) {
    const auto unpaired = [&](bool is_right) {
      std::vector<std::pair<uint64_t, uint32_t>> items;
      for (uint32_t i = 0; i < count; ++i) {
        if ((is_right ? left_of : right_of)[i] == MB_NONE)
          items.emplace_back(hint(kind, is_right, i), i);
      }
      std::ranges::sort(items);
      return items;
    };
    const auto rights = unpaired(true);
    auto right = rights.begin();
    for (const auto& [key, left] : unpaired(false)) {
      while (right != rights.end() && right->first < key) ++right;
      if (right == rights.end() || right->first != key || !fits(left, right->second)) continue;
      right_of[left] = right->second;
      left_of[right++->second] = left;
    }
  }
  std::vector<uint32_t> free;
  for (uint32_t right = count; right-- > 0;) {
    if (left_of[right] == MB_NONE) free.push_back(right);
  }

  // Per left item, the one that wants its right.
  std::vector<uint32_t> reached_from(count, MB_NONE);
  for (uint32_t start = 0; start < count; ++start) {
    if (right_of[start] != MB_NONE) continue;
    std::vector<uint32_t> queue = {start};
    for (size_t i = 0; right_of[start] == MB_NONE; ++i) {
      if (i == queue.size()) return std::pair(start, free.back());
      const auto found =
          std::find_if(free.rbegin(), free.rend(), [&](uint32_t r) { return fits(queue[i], r); });
      if (found != free.rend()) {
        for (uint32_t left = queue[i], right = *found; left != MB_NONE; left = reached_from[left]) {
          left_of[right] = left;
          std::swap(right, right_of[left]);
        }
        *found = free.back();
        free.pop_back();
        break;
      }
      for (uint32_t left = 0; left < count; ++left) {
        if (right_of[left] == MB_NONE || reached_from[left] != MB_NONE) continue;
        if (!fits(queue[i], right_of[left])) continue;
        reached_from[left] = queue[i];
        queue.push_back(left);
      }
    }
    for (const uint32_t left : queue) reached_from[left] = MB_NONE;
  }
  return std::nullopt;
}

}  // namespace meshbake
