#include "base/owner_table.hpp"

namespace meshbake {

HashSet::HashSet(const std::vector<std::vector<uint64_t>>& lists) {
  size_t count = 0;
  for (const auto& list : lists) count += list.size();
  if (count == 0) return;
  table_ = OwnerTable(count);
  shift_ = 64 - static_cast<int>(std::bit_width(count / 4 + 1));
  filter_.resize(size_t{1} << (64 - shift_));
  parallelFor(lists.size(), [&](size_t i) {
    for (const uint64_t hash : lists[i]) {
      table_.claim(hash);
      std::atomic_ref(filter_[hash >> shift_])
          .fetch_or(filterBits(hash), std::memory_order_relaxed);
    }
  });
}

}  // namespace meshbake
