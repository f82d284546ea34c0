#pragma once

#include <array>

#include "format/format.hpp"
#include "meshbake/array.hpp"

namespace meshbake {

/// A growing run of bytes. Hot loops call room() once and then write through the pointer.
class ByteWriter {
 public:
  [[nodiscard]] std::span<uint8_t> bytes() { return {buffer_.data(), size_}; }
  [[nodiscard]] size_t size() const { return size_; }
  void truncate(size_t size) { size_ = size; }

  /// The end of the bytes, with space for `more` after it.
  uint8_t* room(size_t more) {
    if (size_ + more > buffer_.size()) buffer_.resize(2 * size_ + more + 64);
    return buffer_.data() + size_;
  }
  /// Moves the end to a place in the last room().
  void advanceTo(const uint8_t* end) { size_ = static_cast<size_t>(end - buffer_.data()); }

  void byte(uint32_t value) {
    *room(1) = static_cast<uint8_t>(value);
    ++size_;
  }
  void varint(uint32_t value) {
    for (; value >= 0x80; value >>= 7) byte(value | 0x80);
    byte(value);
  }
  void append(std::span<const uint8_t> more) {
    advanceTo(std::copy(more.begin(), more.end(), room(more.size())));
  }

 private:
  Array<uint8_t> buffer_;
  size_t size_ = 0;
};

using StreamWriters = std::array<ByteWriter, format::kStreamCount>;

}  // namespace meshbake
