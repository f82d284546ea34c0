#pragma once

// Pieces of JSON as text. A tree of values would take longer than the bake on a scene of many
// objects, so the writers format one record at a time.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>

#include "meshbake/scene.hpp"

namespace meshbake {

/// In quotes, with U+FFFD for bytes that are not UTF-8.
std::string jsonString(std::string_view text);

template <class Range>
std::string jsonArray(const Range& items) {
  return fmt::format("[{}]", fmt::join(items, ","));
}

/// Null for MB_NONE.
std::string jsonIndex(uint32_t index);

/// Text that should be JSON already: null if it is empty, and a string if it is not JSON.
std::string jsonValue(std::string_view text);

/// An array of objects.
std::string jsonTextures(std::span<const Texture> textures);

/// As glTF spells it, in quotes.
std::string_view jsonAlphaMode(const Material& material);

/// An array that grows by one formatted record at a time.
class JsonList {
 public:
  /// Returns the record's index.
  template <class... Arguments>
  size_t add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += size_ == 0 ? "\n" : ",\n";
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
    return size_++;
  }
  [[nodiscard]] size_t size() const { return size_; }
  /// Without the brackets.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t size_ = 0;
};

}  // namespace meshbake
