#pragma once

// Memory that allocateBulk() uses first once the pool is open. A heap with the usual settings gives
// large blocks back to the system, and the page faults of getting them again are a fifth of a small
// bake. The command line changes those settings; inside a host, this stands in for that.

#include <cstddef>

namespace meshbake {

/// The pool then stays for as long as the process does. Any thread may call these.
void openBulkPool();

/// Null if the pool is not open, is full or busy, or is not for blocks of this size.
void* takeFromPool(size_t bytes);

/// Returns whether the block was the pool's.
bool returnToPool(void* block) noexcept;

}  // namespace meshbake
