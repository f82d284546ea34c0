#include "memory_option.hpp"

#include "processes/memory.hpp"

namespace meshbake::cli {

Option memoryOption(std::string_view group) {
  return {"memory", "SIZE",
          "Work on less at a time to stay under this; no result depends on it (default: half of "
          "the machine's)",
          0, group};
}

MemoryBudget memoryFor(const Arguments& arguments) {
  if (const uint64_t bytes = arguments.bytes("memory", 0); bytes != 0) return {bytes};
  const uint64_t all = availableMemory();
  return {all / 2, all};
}

}  // namespace meshbake::cli
