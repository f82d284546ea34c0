#include "platform/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

namespace meshbake::platform {

void* allocate(size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const bool huge = bytes >= kHugePage;
  void* block = nullptr;
  if (posix_memalign(&block, huge ? kHugePage : alignof(std::max_align_t), bytes) != 0) {
    return nullptr;
  }
  // One fault per 2 MiB rather than 512. It is advice, so failure does not matter.
  if (huge) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

void keepFreedMemory() {
  // Each chunk of a mesh allocates and frees a few megabytes.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  // Page faults are a tenth of a small bake. Past its first megabytes, the heap gets huge pages.
  std::free(allocate(size_t{28} << 20));
}

void releaseFreedMemory() {
  malloc_trim(0);
}

uint64_t physicalMemory() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

}  // namespace meshbake::platform
