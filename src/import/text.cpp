#include "import/text.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cstdint>
#include <limits>

namespace meshbake::import {
std::string_view withoutComment(std::string_view line) {
  return line.substr(0, std::min(line.find(" # "), line.find("\t# ")));
}

std::string lineLabel(std::string_view text, std::string_view rest) {
  const auto count = [&](char end) { return std::count(text.begin(), rest.begin(), end); };
  return "line " + std::to_string(1 + std::max(count('\n'), count('\r')));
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
