#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>
#include <vector>

namespace meshbake {

/// Memory from std::malloc's heap, in huge pages where the block is large. Throws std::bad_alloc.
void* allocateBulk(std::size_t bytes);
void freeBulk(void* block) noexcept;

/// Leaves new elements uninitialized, so that the thread that fills a page is the first to touch
/// it.
template <class T>
struct BulkAllocator {
  using value_type = T;

  BulkAllocator() = default;
  template <class U>
  explicit BulkAllocator(const BulkAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocateBulk(count * sizeof(T))); }
  void deallocate(T* block, std::size_t /*count*/) noexcept { freeBulk(block); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BulkAllocator&) const = default;
};

/// A std::vector for bulk data: `resize(n)` does not zero; `resize(n, 0)` does.
template <class T>
using Array = std::vector<T, BulkAllocator<T>>;

}  // namespace meshbake
