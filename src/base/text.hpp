#pragma once

// Words, lines and whole numbers. Nothing here depends on the locale.

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace meshbake {

inline std::span<const uint8_t> asBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}
inline std::string_view asText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

inline std::string_view withoutUtf8Mark(std::string_view text) {
  return text.substr(text.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
}

/// Whether text that begins so is UTF-16, with a byte order mark or without.
bool isWideText(std::string_view head);

/// The file's name in a path of any system.
inline std::string_view lastName(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

std::string lowerCase(std::string_view text);

/// Without white space at either end.
std::string_view trim(std::string_view text);

/// Removes the first word, or line, from `text` and returns it.
std::string_view takeWord(std::string_view& text);
std::string_view takeLine(std::string_view& text);

std::vector<std::string_view> split(std::string_view text, char separator);

/// As a pointer, which in some standard libraries end() is not.
inline const char* endOf(std::string_view text) {
  return text.data() + text.size();
}

/// The integer that the whole word spells, if T can hold it.
template <class T>
std::optional<T> parseInteger(std::string_view word, int base = 10) {
  T value = 0;
  const auto [end, error] = std::from_chars(word.data(), endOf(word), value, base);
  return error == std::errc() && end == endOf(word) ? std::optional(value) : std::nullopt;
}

/// Whether a file that begins so is what a checkout without Git LFS leaves in place of the real
/// one.
inline bool isLfsPointer(std::string_view head) {
  return withoutUtf8Mark(head).starts_with("version https://git-lfs");
}

}  // namespace meshbake
