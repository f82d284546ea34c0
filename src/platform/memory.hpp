#pragma once

#include <cstddef>
#include <cstdint>

namespace meshbake::platform {

/// As std::malloc, but in huge pages where the system gives them to any program.
void* allocate(size_t bytes);

/// Has the process keep the memory that it frees, for its next allocations.
void keepFreedMemory();
/// But no more than about `bytes` for each thread.
void limitKeptMemory(uint64_t bytes);
/// After that, a thread that is about to work does well to call this.
void prepareThreadHeap();
/// Hands that memory back.
void releaseFreedMemory();

/// The machine's, or on Windows the limit of the process's job object if that is lower.
uint64_t physicalMemory();

}  // namespace meshbake::platform
