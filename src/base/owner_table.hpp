#pragma once

#include <atomic>
#include <bit>

#include "base/parallel.hpp"
#include "compiler/hints.hpp"
#include "meshbake/array.hpp"

namespace meshbake {

/// A set of hashes that also knows which of them more than one owner has claimed. Any number of
/// threads may claim at once, and the answers do not depend on their order. Hashes that agree in
/// their upper 40 bits count as one, so a rare false "yes" must be harmless.
class OwnerTable {
 public:
  explicit OwnerTable(size_t most_keys = 0)
      : shift_(64 - static_cast<int>(std::bit_width(most_keys + most_keys / 2 + 1))),
        entries_(size_t{1} << (64 - shift_)) {
    parallelBlocks(entries_.size(), size_t{1} << 18, [&](size_t begin, size_t end) {
      std::fill(entries_.data() + begin, entries_.data() + end, kFree);
    });
  }

  /// `owner` is below 2^24 - 2.
  void claim(uint64_t hash, uint32_t owner = 0) {
    constexpr auto kRelaxed = std::memory_order_relaxed;
    const uint64_t entry = (hash & ~kMany) | (owner + 1);
    for (size_t slot = hash >> shift_;; slot = next(slot)) {
      const std::atomic_ref place(entries_[slot]);
      uint64_t found = place.load(kRelaxed);
      if (found == kFree && place.compare_exchange_strong(found, entry, kRelaxed)) return;
      if ((found ^ entry) > kMany) continue;
      if (found != entry) place.store(entry | kMany, kRelaxed);
      return;
    }
  }

  /// Starts the cache miss of a later call.
  void prefetch(uint64_t hash) const { MESHBAKE_PREFETCH(&entries_[hash >> shift_]); }

  // Ask only once the claims are over.
  [[nodiscard]] bool contains(uint64_t hash) const { return find(hash) != kFree; }
  [[nodiscard]] bool shared(uint64_t hash) const { return (find(hash) & kMany) == kMany; }

 private:
  // An entry is a hash whose low bits are one more than its owner, or all set.
  static constexpr uint64_t kFree = 0;
  static constexpr uint64_t kMany = (1 << 24) - 1;

  [[nodiscard]] size_t next(size_t slot) const { return (slot + 1) & (entries_.size() - 1); }
  [[nodiscard]] uint64_t find(uint64_t hash) const {
    size_t slot = hash >> shift_;
    while (entries_[slot] != kFree && (entries_[slot] ^ hash) > kMany) slot = next(slot);
    return entries_[slot];
  }

  int shift_;
  Array<uint64_t> entries_;
};

/// A set of hashes that is built once and then asked often, mostly about hashes that it lacks.
class HashSet {
 public:
  HashSet() = default;
  explicit HashSet(const std::vector<std::vector<uint64_t>>& lists);

  [[nodiscard]] bool contains(uint64_t hash) const {
    if (filter_.empty()) return false;
    return (filter_[hash >> shift_] & filterBits(hash)) == filterBits(hash) &&
           table_.contains(hash);
  }

 private:
  static uint64_t filterBits(uint64_t hash) {
    return uint64_t{1} << ((hash >> 24) & 63) | uint64_t{1} << ((hash >> 30) & 63);
  }

  OwnerTable table_;
  std::vector<uint64_t> filter_;  ///< A Bloom filter, a word per hash looked up.
  int shift_ = 0;
};

}  // namespace meshbake
