#include "base/names.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <optional>

#include <tuple>
#include <utility>
#include "base/text.hpp"

namespace meshbake {
namespace {

/// Every `stride`th code point from `first` to `last` is a capital, `to_small` before its small
/// letter. From Unicode's CaseFolding.txt.
struct Capitals {
  uint32_t first, last, stride, to_small;
};
constexpr auto kCapitals = std::to_array<Capitals>({{0xC0, 0xD6, 1, 32},
                                                    {0xD8, 0xDE, 1, 32},
                                                    {0x100, 0x12E, 2, 1},
                                                    {0x132, 0x136, 2, 1},
                                                    {0x139, 0x147, 2, 1},
                                                    {0x14A, 0x176, 2, 1},
                                                    {0x179, 0x17D, 2, 1},
                                                    {0x391, 0x3AB, 1, 32},
                                                    {0x400, 0x40F, 1, 80},
                                                    {0x410, 0x42F, 1, 32}});

uint32_t smallLetter(uint32_t letter) {
  for (const auto& [first, last, stride, to_small] : kCapitals) {
    if (letter >= first && letter <= last && (letter - first) % stride == 0) {
      return letter + to_small;
    }
  }
  return letter;
}

/// Whether the `?`, `[set]` or letter that begins a pattern matches, and how long it is. A
/// backslash makes a letter of what follows, and so is a `[` that is never closed.
std::pair<bool, size_t> matchOne(std::string_view pattern, unsigned char letter) {
  const auto takeLetter = [&](size_t& at) -> unsigned char {
    if (pattern[at] == '\\' && at + 1 < pattern.size()) ++at;
    return pattern[at++];
  };
  if (pattern[0] == '?') return {true, 1};
  if (pattern[0] == '[') {
    const bool negates = pattern.starts_with("[!") || pattern.starts_with("[^");
    bool found = false;
    for (size_t at = negates ? 2 : 1; at < pattern.size();) {
      const unsigned char first = takeLetter(at);
      const bool is_range = at + 1 < pattern.size() && pattern[at] == '-' && pattern[at + 1] != ']';
      const unsigned char last = is_range ? takeLetter(++at) : first;
      found |= letter >= first && letter <= last;
      if (pattern.substr(at).starts_with(']')) return {found != negates, at + 1};
    }
  }
  size_t length = 0;
  const bool is_same = takeLetter(length) == letter;
  return {is_same, length};
}

/// On a mismatch only the last `*` need take a letter more, so this takes no exponential time.
bool matchesWildcards(std::string_view pattern, std::string_view name) {
  std::optional<std::pair<std::string_view, std::string_view>> after_star;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = {pattern, name};
    } else if (const auto [matches, length] =
                   pattern.empty() ? std::pair<bool, size_t>() : matchOne(pattern, name[0]);
               matches) {
      pattern.remove_prefix(length);
      name.remove_prefix(1);
    } else if (after_star) {
      after_star->second.remove_prefix(1);
      std::tie(pattern, name) = *after_star;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace

bool matchesName(std::string_view pattern, std::string_view name) {
  return pattern == name || matchesWildcards(lowerCase(pattern), lowerCase(name));
}

std::string foldCase(std::string_view name) {
  std::string folded = lowerCase(name);
  // In UTF-8 those letters are 110xxxxx 10xxxxxx.
  for (size_t i = 0; i + 1 < folded.size(); ++i) {
    if ((folded[i] & 0xE0) != 0xC0 || (folded[i + 1] & 0xC0) != 0x80) continue;
    const uint32_t letter = smallLetter((folded[i] & 0x1FU) << 6 | (folded[i + 1] & 0x3FU));
    folded[i] = static_cast<char>(0xC0 | letter >> 6);
    folded[i + 1] = static_cast<char>(0x80 | (letter & 0x3F));
  }
  return folded;
}

std::string escapeWord(std::string_view text) {
  std::string word;
  for (const char letter : text) {
    if (static_cast<unsigned char>(letter) > ' ' && letter != '%') {
      word += letter;
    } else {
      word += fmt::format("%{:02X}", static_cast<int>(letter));
    }
  }
  return word;
}

std::string decodePercents(std::string_view word) {
  std::string text;
  for (size_t i = 0; i < word.size(); ++i) {
    const bool may_escape = word[i] == '%' && i + 2 < word.size();
    const auto code = may_escape ? parseInteger<uint8_t>(word.substr(i + 1, 2), 16) : std::nullopt;
    text += code ? static_cast<char>(*code) : word[i];
    if (code) i += 2;
  }
  return text;
}

}  // namespace meshbake
