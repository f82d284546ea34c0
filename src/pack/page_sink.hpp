#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "meshbake/array.hpp"

namespace meshbake {

/// Takes a pack's pages as they are finished, and last what comes before them in the file.
class PageSink {
 public:
  virtual ~PageSink() = default;

  virtual void begin(size_t page_count) = 0;
  /// Called once per page, in any order and from any number of threads.
  virtual void put(size_t page, Array<uint8_t> bytes) = 0;
  /// `head` is the header and the directory.
  virtual void finish(std::span<const uint8_t> head) = 0;
};

class MemorySink final : public PageSink {
 public:
  void begin(size_t page_count) override { pages_.resize(page_count); }
  void put(size_t page, Array<uint8_t> bytes) override { pages_[page] = std::move(bytes); }
  void finish(std::span<const uint8_t> head) override;

  /// The whole file, after finish().
  Array<uint8_t> take() { return std::move(file_); }

 private:
  std::vector<Array<uint8_t>> pages_;
  Array<uint8_t> file_;
};

}  // namespace meshbake
