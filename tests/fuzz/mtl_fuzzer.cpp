#include "fuzz/model.hpp"
#include "import/obj/mtl.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const auto& material : meshbake::import::obj::parseMtl(meshbake::asText({data, size}))) {
    meshbake::test::require(meshbake::test::brokenPromise(material));
  }
  return 0;
}
