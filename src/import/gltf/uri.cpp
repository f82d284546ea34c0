#include "import/gltf/uri.hpp"

#include <simdutf.h>

#include "base/text.hpp"
#include "import/refusal.hpp"

namespace meshbake::import::gltf {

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
  Array<uint8_t> bytes(simdutf::maximal_binary_length_from_base64(data));
  const simdutf::result result = simdutf::base64_to_binary(data, bytes);
  if (result.is_err()) refuse("its data URI is not valid base64; export the model again");
  bytes.resize(result.count);
  return bytes;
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
