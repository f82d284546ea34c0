#include <catch2/catch_test_macros.hpp>
#include <random>
#include <span>
#include <vector>

#include "format/format.hpp"

namespace meshbake::test {

TEST_CASE("The checksum of any length, from any address, is that found bit by bit") {
  std::mt19937 random(1);
  std::vector<uint8_t> bytes(1100);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
  size_t wrong = 0;
  for (const size_t first : {0, 1, 13}) {
    uint32_t crc = UINT32_MAX;
    for (size_t end = first; end < bytes.size(); ++end) {
      wrong += format::crc32(std::span(bytes).subspan(first, end - first)) != ~crc;
      crc ^= bytes[end];
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc % 2 * 0xEDB88320);
    }
  }
  CHECK(wrong == 0);
}

}  // namespace meshbake::test
