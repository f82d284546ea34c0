#include "import/gltf/uri.hpp"

#include <array>
#include <cstdint>

#include "base/parallel.hpp"
#include "import/refusal.hpp"
#include "import/text.hpp"

namespace meshbake::import::gltf {
namespace {

constexpr uint32_t kNotBase64 = UINT32_MAX;
constexpr std::array<uint32_t, 256> kSextets = [] {
  std::array<uint32_t, 256> table = {};
  table.fill(kNotBase64);
  uint32_t value = 0;
  for (const char c :
       std::string_view("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")) {
    table[static_cast<uint8_t>(c)] = value++;
  }
  return table;
}();

/// Four characters to three bytes. Returns a number of over 24 bits if they are not base64.
uint32_t decodeQuad(const char* text, uint8_t* out) {
  const auto sextet = [&](int i) { return kSextets[static_cast<uint8_t>(text[i])]; };
  const uint32_t bits = sextet(0) << 18 | sextet(1) << 12 | sextet(2) << 6 | sextet(3);
  for (int i = 0; i < 3; ++i) out[i] = static_cast<uint8_t>(bits >> (16 - 8 * i));
  return bits;
}

Array<uint8_t> decodeBase64(std::string_view text) {
  const auto check = [](uint32_t bits) {
    if (bits >> 24 != 0) refuse("its data URI is not valid base64; export the model again");
  };
  while (text.ends_with('=')) text.remove_suffix(1);
  const size_t quads = text.size() / 4;
  Array<uint8_t> bytes(3 * quads + 3);
  parallelBlocks(quads, size_t{1} << 16, [&](size_t begin, size_t end) {
    const char* in = text.data();
    uint8_t* out = bytes.data();
    uint32_t all = 0;
    for (size_t i = begin; i < end; ++i) all |= decodeQuad(in + 4 * i, out + 3 * i);
    check(all);
  });
  std::string tail(text.substr(4 * quads));
  tail.resize(4, 'A');
  check(decodeQuad(tail.data(), &bytes[3 * quads]));
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

}  // namespace

bool isDataUri(std::string_view uri) {
  return lowerCase(uri.substr(0, 5)) == "data:";
}

Array<uint8_t> decodeDataUri(std::string_view uri) {
  const size_t comma = uri.find(',');
  if (comma == std::string_view::npos) refuse("its data URI has no data; export the model again");
  std::string_view data = uri.substr(comma + 1);
  std::string decoded;
  if (data.find('%') != std::string_view::npos) data = decoded = decodePercents(data);
  if (!lowerCase(uri.substr(0, comma)).ends_with(";base64")) return {data.begin(), data.end()};
  if (data.find('\n') != std::string_view::npos) {
    decoded = std::string(data);
    std::erase_if(decoded, [](char c) { return c == '\n' || c == '\r'; });
    data = decoded;
  }
  return decodeBase64(data);
}

std::string decodePercents(std::string_view uri) {
  std::string text;
  for (size_t i = 0; i < uri.size(); ++i) {
    const bool may_escape = uri[i] == '%' && i + 2 < uri.size();
    const auto byte = may_escape ? parseInteger<uint8_t>(uri.substr(i + 1, 2), 16) : std::nullopt;
    text += byte ? static_cast<char>(*byte) : uri[i];
    if (byte) i += 2;
  }
  return text;
}

}  // namespace meshbake::import::gltf
