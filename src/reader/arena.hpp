#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "meshbake/reader.h"

namespace meshbake::reader {

/// Hands out the caller's memory within the budget, and takes it all back at once. After a
/// failure every request fails, so a run of requests needs one check of result().
class Arena {
 public:
  explicit Arena(const MbMemory& memory) : memory_(memory) {
    if (memory_.budget == 0) memory_.budget = UINT32_MAX;
    if (memory_.allocate == nullptr) {
      memory_.allocate = [](void*, size_t bytes) { return std::malloc(bytes); };
      memory_.release = [](void*, void* block) { std::free(block); };
    }
  }

  [[nodiscard]] MbResult result() const { return result_; }
  [[nodiscard]] const MbMemory& memory() const { return memory_; }
  [[nodiscard]] uint64_t used() const { return used_; }

  /// Counts memory that is held elsewhere against the budget.
  bool charge(uint64_t bytes) {
    if (result_ == MB_OK && bytes > memory_.budget - used_) result_ = MB_ERROR_BUDGET;
    if (result_ == MB_OK) used_ += bytes;
    return result_ == MB_OK;
  }

  /// Uninitialized; empty on failure.
  template <class T>
  std::span<T> take(uint64_t count) {
    if (count > memory_.budget / sizeof(T) && result_ == MB_OK) result_ = MB_ERROR_BUDGET;
    if (count == 0 || !charge(count * sizeof(T)) || !charge(sizeof(Block))) return {};
    auto* block =
        static_cast<Block*>(memory_.allocate(memory_.user, sizeof(Block) + count * sizeof(T)));
    if (block == nullptr) {
      result_ = MB_ERROR_OUT_OF_MEMORY;
      return {};
    }
    block->previous = last_;
    last_ = block;
    return {reinterpret_cast<T*>(block + 1), static_cast<size_t>(count)};
  }

  /// Frees every block. The arena may itself lie in one of them.
  void release() const {
    const MbMemory memory = memory_;
    for (Block* block = last_; block != nullptr;) {
      Block* previous = block->previous;
      memory.release(memory.user, block);
      block = previous;
    }
  }

 private:
  struct alignas(16) Block {
    Block* previous;
  };

  MbMemory memory_;
  Block* last_ = nullptr;
  uint64_t used_ = 0;
  MbResult result_ = MB_OK;
};

/// What zstd allocates, with malloc, to decompress a frame in one call.
inline constexpr uint64_t kZstdContextBytes = uint64_t{192} << 10;

}  // namespace meshbake::reader
