#include "base/names.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <array>
#include <cstdint>
#include <optional>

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

}  // namespace

bool matchesName(std::string_view pattern, std::string_view name) {
  return pattern == name ||
         fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), FNM_CASEFOLD) == 0;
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

std::string unescapeWord(std::string_view word) {
  std::string text;
  for (size_t i = 0; i < word.size(); ++i) {
    const std::optional<uint8_t> code =
        word[i] == '%' ? parseInteger<uint8_t>(word.substr(i + 1, 2), 16) : std::nullopt;
    text += code ? static_cast<char>(*code) : word[i];
    if (code) i += 2;
  }
  return text;
}

}  // namespace meshbake
