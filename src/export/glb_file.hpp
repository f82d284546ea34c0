#pragma once

// The container of a GLB: its lists of records, and the bytes behind its accessors.

#include <map>
#include <memory>
#include <set>
#include <span>

#include "export/json_text.hpp"

namespace meshbake {

class GlbFile {
 public:
  enum class Target : uint16_t { kNone = 0, kVertices = 34962, kIndices = 34963 };

  /// An array at the top level, by its name.
  JsonList& list(std::string_view name) { return lists_[name]; }
  void use(std::string_view extension) { used_.emplace(extension); }
  void require(std::string_view extension) {
    use(extension);
    required_.emplace(extension);
  }

  /// Holds values until finish().
  template <class T>
  const Array<T>& keep(Array<T> values) {
    const auto kept = std::make_shared<const Array<T>>(std::move(values));
    kept_.push_back(kept);
    return *kept;
  }

  /// The bytes must last until finish(). So must the values of an accessor.
  size_t addView(std::span<const std::byte> bytes, Target target = Target::kNone);

  template <class T>
  size_t addAccessor(const Array<T>& values, size_t width, Target target,
                     std::string_view more = "") {
    constexpr int kUnsignedShort = 5123;
    constexpr int kUnsignedInt = 5125;
    constexpr int kFloat = 5126;
    const int component = std::is_same_v<T, float> ? kFloat
                          : sizeof(T) == 2         ? kUnsignedShort
                                                   : kUnsignedInt;
    const std::string type = width == 1    ? "SCALAR"
                             : width == 16 ? "MAT4"
                                           : fmt::format("VEC{}", width);
    return list("accessors")
        .add(R"({{"bufferView":{},"componentType":{},"count":{},"type":"{}"{}}})",
             addView(std::as_bytes(std::span(values)), target), component, values.size() / width,
             type, more);
  }

  /// Throws Error past the format's limit of 4 GiB.
  [[nodiscard]] Array<uint8_t> finish() const;

 private:
  struct Piece {
    size_t offset;
    std::span<const std::byte> bytes;
  };

  [[nodiscard]] std::string document() const;

  std::map<std::string_view, JsonList> lists_;
  std::set<std::string> used_, required_;
  std::vector<Piece> pieces_;
  size_t binary_bytes_ = 0;
  std::vector<std::shared_ptr<const void>> kept_;
};

}  // namespace meshbake
