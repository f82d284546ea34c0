#pragma once

// Words and numbers in text formats. Nothing here depends on the locale.

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/files.hpp"

namespace meshbake::import {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

inline std::string_view withoutUtf8Mark(std::string_view text) {
  return text.substr(text.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
}

std::string lowerCase(std::string_view text);

/// Without white space at either end.
std::string_view trim(std::string_view text);

/// Removes the first word, or line, from `text` and returns it.
std::string_view takeWord(std::string_view& text);
std::string_view takeLine(std::string_view& text);

/// The line up to a # that stands alone. One inside a name is part of it: 3ds Max writes
/// "Material #25".
std::string_view withoutComment(std::string_view line);

/// The number that the whole word spells. Takes a plus sign, a decimal comma, and the ways that C
/// libraries print infinities and NaNs.
std::optional<double> parseNumber(std::string_view word);

/// The integer that the whole word spells, if T can hold it.
template <class T>
std::optional<T> parseInteger(std::string_view word, int base = 10) {
  T value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value, base);
  return error == std::errc() && end == word.end() ? std::optional(value) : std::nullopt;
}

}  // namespace meshbake::import
