#include "fuzz/model.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  meshbake::test::fuzzModel("model.gltf", data, size);
  return 0;
}
