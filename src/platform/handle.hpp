#pragma once

#include <cstdint>
#include <utility>

namespace meshbake::platform {

/// Owns a file descriptor or a Windows HANDLE. Both systems say -1 for none.
class Handle {
 public:
  Handle() = default;
  explicit Handle(intptr_t number) : number_(number) {}
  explicit Handle(void* handle)
      : number_(handle != nullptr ? reinterpret_cast<intptr_t>(handle) : -1) {}
  Handle(Handle&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Handle();

#ifdef _WIN32
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a HANDLE points nowhere.
  [[nodiscard]] void* get() const { return reinterpret_cast<void*>(number_); }
#else
  [[nodiscard]] int get() const { return static_cast<int>(number_); }
#endif
  explicit operator bool() const { return number_ != -1; }

 private:
  intptr_t number_ = -1;
};

}  // namespace meshbake::platform
