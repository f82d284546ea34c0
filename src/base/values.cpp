#include "base/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include "meshbake/error.hpp"

namespace meshbake {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
  throw Error(ErrorKind::kUsage, fmt::format("expected {}, not '{}'", expected, text));
}

template <class T>
bool parseWithin(std::string_view text, T least, T most, T& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() && value >= least &&
         value <= most;
}

size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

uint64_t parseCount(std::string_view text, uint64_t least, uint64_t most) {
  uint64_t value = 0;
  if (parseWithin(text, least, most, value)) return value;
  refuse(text, most == UINT64_MAX ? fmt::format("a whole number of at least {}", least)
                                  : fmt::format("a whole number from {} to {}", least, most));
}

double parseNumber(std::string_view text, double least, double most) {
  double value = 0;
  if (parseWithin(text, least, most, value)) return value;
  refuse(text, fmt::format("a number from {:g} to {:g}", least, most));
}

bool parseSwitch(std::string_view text) {
  return parseChoice(text, "false|true") == 1;
}

uint64_t parseBytes(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string unit = lowerCase(trim(text.substr(digits)));
  if (unit.ends_with('b')) unit.pop_back();
  const bool binary = unit.size() == 2 && unit[1] == 'i';
  const size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
  double value = 0;
  if (parseWithin(text.substr(0, digits), 0.0, 1e18, value) &&
      unit.size() == size_t{power > 0} + size_t{binary}) {
    value = std::round(value * std::pow(binary ? 1024 : 1000, power));
    if (value <= 1e18) return static_cast<uint64_t>(value);
  }
  refuse(text, "a size such as 50000, 1.5MB or 2GiB");
}

size_t parseChoice(std::string_view text, std::string_view choices) {
  const std::vector<std::string_view> names = split(choices, '|');
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) refuse(text, fmt::format("one of {}", fmt::join(names, ", ")));
  return static_cast<size_t>(found - names.begin());
}

std::string suggestion(std::string_view word, std::span<const std::string_view> names,
                       std::string_view prefix) {
  // Letters that were only left off, as in `verts` for `max-vertices`, count for less.
  const auto cost = [&](std::string_view name) {
    return 3 * editDistance(word, name) - 2 * (std::max(name.size(), word.size()) - word.size());
  };
  const std::string_view nearest = std::ranges::min(names, {}, cost);
  return cost(nearest) > 2 * word.size() ? ""
                                         : fmt::format("; did you mean {}{}?", prefix, nearest);
}

std::string formatCount(uint64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

std::string formatCount(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : "s");
}

std::string formatBytes(uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  double value = static_cast<double>(bytes) / 1000;
  size_t unit = 0;
  for (; value >= 999.5; ++unit) value /= 1000;
  return fmt::format("{:.3g} {}B", value, "kMGTPE"[unit]);
}

}  // namespace meshbake
