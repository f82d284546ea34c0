#include <vector>

#include "base/text.hpp"
#include "fuzz/targets/targets.hpp"
#include "meshbake/error.hpp"
#include "preview/codecs/codecs.hpp"

namespace meshbake::test {

void fuzzImage(std::string_view bytes) {
  std::vector<uint8_t> pixels;
  try {
    preview::meshbakeCodecs()->decode(asBytes(bytes), [&](uint32_t width, uint32_t height) {
      if (uint64_t{width} * height <= 1 << 18) pixels.resize(size_t{4} * width * height);
      return pixels.empty() ? nullptr : pixels.data();
    });
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::kInputOutput ? "" : "a bad image is not an input error");
  }
}

}  // namespace meshbake::test
