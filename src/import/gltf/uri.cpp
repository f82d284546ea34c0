#include "import/gltf/uri.hpp"

#include <simdutf.h>

#include "base/names.hpp"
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

}  // namespace meshbake::import::gltf
