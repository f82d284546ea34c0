#pragma once

#include <span>

#include "base/shelf.hpp"

namespace meshbake::import::obj {

/// A view of an array that is in memory or on a shelf.
template <class T>
class Held {
 public:
  Held() = default;
  explicit Held(std::span<const T> items) : items_(items.data()), size_(items.size()) {}
  /// Copies the items to the shelf.
  Held(std::span<const T> items, Shelf& shelf)
      : shelf_(&shelf),
        offset_(shelf.append({reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes()})
                    .offset),
        size_(items.size()) {}

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  void copy(size_t first, std::span<T> out) const {
    if (shelf_ == nullptr) {
      std::copy_n(items_ + first, out.size(), out.data());
    } else {
      shelf_->read(offset_ + first * sizeof(T),
                   {reinterpret_cast<uint8_t*>(out.data()), out.size_bytes()});
    }
  }

  /// Some of the items: where they are, or else in `buffer`.
  std::span<const T> view(size_t first, size_t count, Array<T>& buffer) const {
    if (shelf_ == nullptr) return {items_ + first, count};
    buffer.resize(count);
    copy(first, buffer);
    return buffer;
  }

 private:
  const T* items_ = nullptr;
  const Shelf* shelf_ = nullptr;
  uint64_t offset_ = 0;
  size_t size_ = 0;
};

}  // namespace meshbake::import::obj
