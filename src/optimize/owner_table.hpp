#pragma once

#include <atomic>
#include <bit>

#include "base/parallel.hpp"
#include "meshbake/array.hpp"

namespace meshbake {

/// A set of 64-bit hashes that also knows which of them more than one owner has claimed. Any number
/// of threads may claim at once, and the answers do not depend on their order.
class OwnerTable {
 public:
  explicit OwnerTable(size_t most_keys = 0)
      : bits_(static_cast<int>(std::bit_width(most_keys + most_keys / 2 + 1))),
        keys_(size_t{1} << bits_),
        owners_(keys_.size()) {
    parallelBlocks(keys_.size(), size_t{1} << 18, [&](size_t begin, size_t end) {
      std::fill(keys_.data() + begin, keys_.data() + end, kFree);
      std::fill(owners_.data() + begin, owners_.data() + end, kNobody);
    });
  }

  /// `owner` is below 2^32 - 2.
  void claim(uint64_t hash, uint32_t owner = 0) {
    constexpr auto kRelaxed = std::memory_order_relaxed;
    const uint64_t key = hash | 1;
    size_t slot = home(key);
    for (;; slot = next(slot)) {
      const std::atomic_ref place(keys_[slot]);
      uint64_t found = place.load(kRelaxed);
      if (found == kFree && place.compare_exchange_strong(found, key, kRelaxed)) break;
      if (found == key) break;
    }
    const std::atomic_ref place(owners_[slot]);
    uint32_t found = place.load(kRelaxed);
    if (found == kNobody && place.compare_exchange_strong(found, owner, kRelaxed)) return;
    if (found != owner) place.store(kMany, kRelaxed);
  }

  // Ask only once the claims are over.
  [[nodiscard]] bool contains(uint64_t hash) const { return keys_[find(hash)] != kFree; }
  [[nodiscard]] bool shared(uint64_t hash) const { return owners_[find(hash)] == kMany; }

 private:
  static constexpr uint64_t kFree = 0;
  static constexpr uint32_t kNobody = UINT32_MAX;
  static constexpr uint32_t kMany = UINT32_MAX - 1;

  [[nodiscard]] size_t home(uint64_t key) const { return key >> (64 - bits_); }
  [[nodiscard]] size_t next(size_t slot) const { return (slot + 1) & (keys_.size() - 1); }
  [[nodiscard]] size_t find(uint64_t hash) const {
    const uint64_t key = hash | 1;
    size_t slot = home(key);
    while (keys_[slot] != kFree && keys_[slot] != key) slot = next(slot);
    return slot;
  }

  int bits_;
  Array<uint64_t> keys_;
  Array<uint32_t> owners_;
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
    return uint64_t{1} << ((hash >> 20) & 63) | uint64_t{1} << ((hash >> 26) & 63);
  }

  OwnerTable table_;
  std::vector<uint64_t> filter_;  ///< A Bloom filter, a word per hash looked up.
  int shift_ = 0;
};

}  // namespace meshbake
