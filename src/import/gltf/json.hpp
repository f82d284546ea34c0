#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "meshbake/array.hpp"

namespace meshbake::import::gltf {

/// A value in a JsonDocument, or the absence of one. Asking for the wrong type is refused, naming
/// the value's key. A null counts as absent.
class Json {
 public:
  Json() = default;
  explicit operator bool() const { return present_; }

  /// Absent if this is absent, is no object or has no such member.
  Json operator[](std::string_view key) const;
  /// Empty if absent.
  [[nodiscard]] std::vector<Json> items(size_t most = SIZE_MAX) const;
  [[nodiscard]] std::vector<std::pair<std::string_view, Json>> members() const;
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] bool isArray() const;
  [[nodiscard]] bool isObject() const;
  [[nodiscard]] bool isTrue() const;
  /// Empty unless it is a string: a bad name is no reason to refuse a model.
  [[nodiscard]] std::string_view name() const;

  /// Like name(), these two are for parts whose faults are no reason to refuse a model.
  [[nodiscard]] std::vector<Json> itemsIfAny() const {
    return (isArray() ? *this : Json()).items();
  }
  [[nodiscard]] uint32_t indexOrNone(size_t count) const;
  /// As JSON without spaces; empty if absent.
  [[nodiscard]] std::string dump() const;

  /// A whole number from 0 to 2^48, so that sums and small multiples cannot overflow.
  [[nodiscard]] uint64_t size() const;
  [[nodiscard]] uint64_t size(uint64_t fallback) const { return present_ ? size() : fallback; }
  /// A whole number below `count`.
  [[nodiscard]] uint32_t index(size_t count) const;
  /// Within the range of a float.
  [[nodiscard]] double number(double fallback) const;

  /// Overwrites `out`, if present.
  template <class T, size_t kCount>
  void readNumbers(std::array<T, kCount>& out) const {
    if (!present_) return;
    std::array<double, kCount> values = {};
    readNumbers(std::span<double>(values));
    for (size_t i = 0; i < kCount; ++i) out[i] = static_cast<T>(values[i]);
  }

 private:
  friend class JsonDocument;
  /// The bytes of a simdjson element, whose header is too heavy to include everywhere.
  using Element = std::array<uint64_t, 2>;

  Json(Element element, std::string_view key);
  void readNumbers(std::span<double> out) const;
  [[noreturn]] void refuseAs(std::string_view expected) const;

  Element element_ = {};
  std::string_view key_;
  bool present_ = false;
};

class JsonDocument {
 public:
  /// Room that `text` should have beyond its size, to spare a copy.
  static constexpr size_t kPadding = 64;

  explicit JsonDocument(Array<uint8_t> text);
  ~JsonDocument();
  [[nodiscard]] Json root() const;

 private:
  struct Tape;
  std::unique_ptr<Tape> tape_;
};

}  // namespace meshbake::import::gltf
