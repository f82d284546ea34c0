#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>

#include "meshbake/array.hpp"

namespace meshbake {

/// A place of 30 bits on a space-filling curve in the upper half, and an index in the lower.
using CurveKey = uint64_t;

inline void sortByPlace(std::span<CurveKey> keys) {
  constexpr size_t kFewKeys = 128;  // Too few to pay for a radix sort's counters.
  constexpr int kDigitBits = 10;
  if (keys.size() <= kFewKeys) {
    std::ranges::sort(keys);
    return;
  }
  const auto digit = [](CurveKey key, int pass) {
    return key >> (32 + pass * kDigitBits) & ((1 << kDigitBits) - 1);
  };
  std::array<std::array<uint32_t, 1 << kDigitBits>, 3> places = {};
  for (const CurveKey key : keys) {
    for (int pass = 0; pass < 3; ++pass) ++places[pass][digit(key, pass)];
  }
  Array<CurveKey> copy(keys.begin(), keys.end());
  std::span<CurveKey> from = copy;
  for (int pass = 0; pass < 3; ++pass, std::swap(from, keys)) {
    std::exclusive_scan(places[pass].begin(), places[pass].end(), places[pass].begin(), 0U);
    for (const CurveKey key : from) keys[places[pass][digit(key, pass)]++] = key;
  }
}

}  // namespace meshbake
