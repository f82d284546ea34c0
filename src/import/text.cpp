#include "import/text.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cstdint>
#include <limits>

namespace meshbake::import {
namespace {

bool isSpace(char c) {
  return static_cast<unsigned char>(c) <= ' ';
}

}  // namespace

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && isSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && isSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view takeWord(std::string_view& text) {
  const auto* begin = std::ranges::find_if_not(text, isSpace);
  const auto* end = std::find_if(begin, text.end(), isSpace);
  text = {end, text.end()};
  return {begin, end};
}

std::string_view takeLine(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text = {end == text.end() ? end : end + 1, text.end()};
  return line;
}

std::string_view withoutComment(std::string_view line) {
  return line.substr(0, std::min(line.find(" # "), line.find("\t# ")));
}

std::optional<double> parseNumber(std::string_view word) {
  for (const char point : {'.', ','}) {
    const fast_float::parse_options options(
        fast_float::chars_format::general | fast_float::chars_format::allow_leading_plus, point);
    double value = 0;
    const auto result = fast_float::from_chars_advanced(word.begin(), word.end(), value, options);
    if (result.ec == std::errc::invalid_argument) continue;
    if (result.ptr == word.end()) return value;
    // Microsoft's 1.#IND, 1.#QNAN and 1.#INF.
    if (*result.ptr == '#' && result.ptr[-1] == point)
      return std::numeric_limits<double>::quiet_NaN();
  }
  return std::nullopt;
}

}  // namespace meshbake::import
