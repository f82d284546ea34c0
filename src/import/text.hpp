#pragma once

// Comments and numbers as exporters spell them in text formats.

#include <algorithm>
#include <optional>
#include <string_view>

#include "base/text.hpp"

namespace meshbake::import {

/// The line up to a # that stands alone. One inside a name is part of it: 3ds Max writes
/// "Material #25".
std::string_view withoutComment(std::string_view line);

/// "line 7", for the line of `text` in which `rest`, a part of it, begins.
std::string lineLabel(std::string_view text, std::string_view rest);

/// `text` with each of the `escapes` replaced by the character beside it.
std::string unescape(std::string_view text,
                     std::initializer_list<std::pair<std::string_view, char>> escapes);

/// The number that the whole word spells. Takes a plus sign, a decimal comma, and the ways that C
/// libraries print infinities and NaNs. Narrowed to a float, it is the float nearest to the word.
std::optional<double> parseNumber(std::string_view word);

/// Takes white space and a number off `text`. The number ends at white space or one of `enders`.
/// If it is no number, `text` is left at its start.
std::optional<double> takeNumber(std::string_view& text, std::string_view enders = "");

/// Text is parsed in parallel in pieces of about this size, which fit a core's cache.
inline constexpr size_t kTextPieceBytes = size_t{1} << 18;

/// Cuts `text` into such pieces. end_of(rest) says how much of `rest` the piece before must take.
template <class EndOf>
std::vector<std::string_view> cutIntoPieces(std::string_view text, const EndOf& end_of) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::string_view rest = text.substr(std::min(kTextPieceBytes, text.size()));
    const size_t size = text.size() - rest.size() + std::min(end_of(rest), rest.size());
    pieces.push_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  return pieces;
}

inline bool isBlank(char c) {
  return static_cast<uint8_t>(c) <= ' ';
}

}  // namespace meshbake::import
