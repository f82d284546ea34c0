#include "meshbake/array.hpp"

#include <cstdlib>

#include "base/bulk_pool.hpp"
#include "platform/memory.hpp"

namespace meshbake {

void* allocateBulk(std::size_t bytes) {
  if (void* pooled = takeFromPool(bytes)) return pooled;
  void* const block = platform::allocate(bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void freeBulk(void* block) noexcept {
  if (!returnToPool(block)) std::free(block);
}

}  // namespace meshbake
