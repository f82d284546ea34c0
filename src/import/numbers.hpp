#pragma once

// The plain numbers that fill nearly all of a text model, read eight digits at a time with no
// branch per digit. The text must be followed by kTextPadding readable bytes.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace meshbake::import {

inline constexpr size_t kTextPadding = 32;

struct Digits {
  uint32_t value;
  uint32_t count;  ///< 0 to 8.
};

inline Digits leadingDigits(const char* text) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof(word));
  word ^= 0x3030303030303030;
  // A byte above 9 gets its top bit set. Carries reach only bytes after the first such.
  const uint64_t others = (word | (word + 0x7676767676767676)) & 0x8080808080808080;
  const auto count = static_cast<uint32_t>(std::countr_zero(others)) / 8;
  if (count == 0) return {0, 0};
  word <<= 64 - 8 * count;
  word = (word * (10 * 0x100 + 1) >> 8) & 0x00FF00FF00FF00FF;
  word = (word * (100 * 0x10000 + 1) >> 16) & 0x0000FFFF0000FFFF;
  return {static_cast<uint32_t>(word * (10000 * 0x100000000 + 1) >> 32), count};
}

inline bool isDigit(char c) {
  return c >= '0' && c <= '9';
}

/// A double halfway between two floats has forgotten on which side its text lay.
inline bool isBetweenFloats(double value) {
  constexpr uint64_t kHalfFloatUnit = uint64_t{1} << 28;
  return std::bit_cast<uint64_t>(value) % (2 * kHalfFloatUnit) == kHalfFloatUnit;
}

/// Reads a decimal of up to about 16 digits, as parseNumber() would, and returns its end; else
/// null. The caller must see that the number ends there, and does not go on with digits or an
/// exponent.
inline const char* readPlainDecimal(const char* text, double& value) {
  static constexpr std::array<int64_t, 17> kPowers = [] {
    std::array<int64_t, 17> powers = {1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();
  const bool negative = *text == '-';
  text += negative ? 1 : 0;
  const Digits whole = text[1] == '.' && isDigit(text[0])
                           ? Digits{static_cast<uint32_t>(text[0] - '0'), 1}
                           : leadingDigits(text);
  text += whole.count;
  int64_t mantissa = whole.value;
  uint32_t places = 0;
  if (*text == '.') {
    const Digits first = leadingDigits(++text);
    mantissa = mantissa * kPowers[first.count] + first.value;
    places = first.count;
    if (isDigit(text[places])) {
      const Digits second = leadingDigits(text + places);
      places += second.count;
      if (whole.count + places > 18) return nullptr;
      mantissa = mantissa * kPowers[second.count] + second.value;
    }
    text += places;
  }
  if (whole.count == 0 || mantissa > int64_t{1} << 53) return nullptr;
  // Both are exact as doubles, so the quotient is rounded once.
  const double size = static_cast<double>(mantissa) / static_cast<double>(kPowers[places]);
  if (isBetweenFloats(size)) return nullptr;
  value = std::bit_cast<double>(std::bit_cast<uint64_t>(size) | uint64_t{negative} << 63);
  return text;
}

}  // namespace meshbake::import
