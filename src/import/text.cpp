#include "import/text.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "import/numbers.hpp"

namespace meshbake::import {
namespace {

/// Reads the number at the front of `text`, and returns its end, or null.
const char* readNumber(std::string_view text, char point, double& value) {
  const fast_float::parse_options options(
      fast_float::chars_format::general | fast_float::chars_format::allow_leading_plus, point);
  const auto result = fast_float::from_chars_advanced(text.data(), endOf(text), value, options);
  if (result.ec == std::errc::invalid_argument) return nullptr;
  if (isBetweenFloats(value)) [[unlikely]] {
    float nearest = 0;
    fast_float::from_chars_advanced(text.data(), endOf(text), nearest, options);
    if (nearest != static_cast<float>(value)) value = std::nextafter(value, double{nearest});
  }
  return result.ptr;
}

}  // namespace

std::string_view withoutComment(std::string_view line) {
  return line.substr(0, std::min(line.find(" # "), line.find("\t# ")));
}

std::string lineLabel(std::string_view text, std::string_view rest) {
  const auto count = [&](char end) { return std::count(text.data(), rest.data(), end); };
  return "line " + std::to_string(1 + std::max(count('\n'), count('\r')));
}

std::string unescape(std::string_view text,
                     std::initializer_list<std::pair<std::string_view, char>> escapes) {
  std::string plain;
  while (!text.empty()) {
    const auto* found = std::ranges::find_if(
        escapes, [&](const auto& escape) { return text.starts_with(escape.first); });
    plain += found != escapes.end() ? found->second : text[0];
    text.remove_prefix(found != escapes.end() ? found->first.size() : 1);
  }
  return plain;
}

std::optional<double> parseNumber(std::string_view word) {
  for (const char point : {'.', ','}) {
    double value = 0;
    const char* end = readNumber(word, point, value);
    if (end == nullptr) continue;
    if (end == endOf(word)) return value;
    // Microsoft's 1.#IND, 1.#QNAN and 1.#INF.
    if (*end == '#' && end[-1] == point) return std::numeric_limits<double>::quiet_NaN();
  }
  return std::nullopt;
}

std::optional<double> takeNumber(std::string_view& text, std::string_view enders) {
  const auto ends = [&](char c) {
    return isBlank(c) || std::ranges::any_of(enders, [&](char ender) { return c == ender; });
  };
  text = {std::ranges::find_if_not(text, isBlank), text.end()};
  double value = 0;
  const char* end = readNumber(text, '.', value);
  if (end == nullptr || (end != endOf(text) && !ends(*end))) {
    end = std::find_if(text.data(), endOf(text), ends);
    const std::optional<double> odd = parseNumber(text.substr(0, end - text.data()));
    if (!odd) return std::nullopt;
    value = *odd;
  }
  text = {end, endOf(text)};
  return value;
}

}  // namespace meshbake::import
