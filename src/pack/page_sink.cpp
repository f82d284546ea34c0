#include "pack/page_sink.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace meshbake {

void MemorySink::finish(std::span<const uint8_t> head) {
  constexpr size_t kPagesPerTask = 16;  // About a megabyte, which repays starting a task.
  std::vector<size_t> offsets = {head.size()};
  for (const Array<uint8_t>& page : pages_) offsets.push_back(offsets.back() + page.size());
  file_.resize(offsets.back());
  std::ranges::copy(head, file_.data());
  parallelBlocks(pages_.size(), kPagesPerTask, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) std::ranges::copy(pages_[i], file_.data() + offsets[i]);
  });
  pages_ = {};
}

}  // namespace meshbake
