#include "meshbake/array.hpp"

#include <sys/mman.h>

#include <cstdlib>

#include "base/bulk_pool.hpp"

namespace meshbake {

void* allocateBulk(std::size_t bytes) {
  if (void* pooled = takeFromPool(bytes)) return pooled;
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const bool huge = bytes >= kHugePage;
  void* block = nullptr;
  if (posix_memalign(&block, huge ? kHugePage : alignof(std::max_align_t), bytes) != 0) {
    throw std::bad_alloc();
  }
  // One fault per 2 MiB rather than 512. It is advice, so failure does not matter.
  if (huge) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

void freeBulk(void* block) noexcept {
  if (!returnToPool(block)) std::free(block);
}

}  // namespace meshbake
