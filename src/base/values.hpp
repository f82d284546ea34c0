#pragma once

// Values as people write and read them, whatever the locale. Parsers throw Error of kind kUsage.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "base/text.hpp"

namespace meshbake {

uint64_t parseCount(std::string_view text, uint64_t least = 0, uint64_t most = UINT64_MAX);
double parseNumber(std::string_view text, double least, double most);
bool parseSwitch(std::string_view text);

/// Takes `1500`, `1.5MB` or `2 GiB`. K, M, G and T count in thousands, or with an `i` in 1024s.
uint64_t parseBytes(std::string_view text);

/// The position of `text` among `choices`, which are written `a|b|c`.
size_t parseChoice(std::string_view text, std::string_view choices);

/// A path up to and with its last slash. A batch handles paths as strings, which is much quicker.
inline std::string_view folderOf(std::string_view path) {
  return path.substr(0, path.rfind('/') + 1);
}

/// "; did you mean NAME?" for the one of `names`, which must not be empty, that takes the fewest
/// edits to reach from `word`, or nothing if none is like it. `prefix` goes before the name.
std::string suggestion(std::string_view word, std::span<const std::string_view> names,
                       std::string_view prefix = "");

/// As `1,234,567`.
std::string formatCount(uint64_t count);
/// As `1 model` or `2 models`.
std::string formatCount(uint64_t count, std::string_view noun);
/// As `812 B` or `1.23 MB`, in thousands.
std::string formatBytes(uint64_t bytes);

}  // namespace meshbake
