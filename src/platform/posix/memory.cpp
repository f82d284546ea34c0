#include "platform/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace meshbake::platform {

namespace {

constexpr size_t kHugePage = size_t{2} << 20;
std::atomic<bool> keeps_memory = false;
thread_local void* filler = nullptr;

/// Page faults are a tenth of a small bake, so the next `bytes` of this thread's heap get huge
/// pages. What lies before the first of those is taken, and never touched.
void takeHugePages(size_t bytes) {
  constexpr size_t kProbeBytes = 1 << 16;  // Too large for a gap, so it comes from the heap's end.
  void* const probe = std::malloc(kProbeBytes);
  const size_t gap = (0 - reinterpret_cast<uintptr_t>(probe)) % kHugePage;
  std::free(probe);
  std::free(allocate(bytes));
  filler = std::malloc(gap);
}

}  // namespace

void* allocate(size_t bytes) {
  const bool huge = bytes >= kHugePage;
  void* block = nullptr;
  if (posix_memalign(&block, huge ? kHugePage : alignof(std::max_align_t), bytes) != 0) {
    return nullptr;
  }
  // One fault per 2 MiB rather than 512. It is advice, so failure does not matter.
  if (huge) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

void limitKeptMemory(uint64_t bytes) {
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(std::min<uint64_t>(bytes / 4, 32 << 20)));
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(std::min<uint64_t>(bytes, 256 << 20)));
}

void keepFreedMemory() {
  // Each chunk of a mesh allocates and frees a few megabytes.
  limitKeptMemory(UINT64_MAX);
  keeps_memory = true;
  takeHugePages(size_t{28} << 20);
}

void prepareThreadHeap() {
  if (keeps_memory && filler == nullptr) takeHugePages(size_t{12} << 20);
}

void releaseFreedMemory() {
  malloc_trim(0);
}

uint64_t physicalMemory() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

}  // namespace meshbake::platform
