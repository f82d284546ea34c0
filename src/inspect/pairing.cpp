#include "inspect/pairing.hpp"

#include <algorithm>
#include <vector>

#include "meshbake/shader.h"

namespace meshbake {

// Grows the pairing along augmenting paths, found breadth first.
std::optional<std::pair<size_t, size_t>> findUnpaired(
    std::span<const uint32_t> guesses, const std::function<bool(size_t, size_t)>& fits) {
  const auto count = static_cast<uint32_t>(guesses.size());
  std::vector<uint32_t> right_of(count, MB_NONE);
  std::vector<uint32_t> left_of(count, MB_NONE);
  for (uint32_t left = 0; left < count; ++left) {
    if (guesses[left] == MB_NONE || !fits(left, guesses[left])) continue;
    right_of[left] = guesses[left];
    left_of[guesses[left]] = left;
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
