// Fuzzes our own scanners of a 3MF file, without Assimp: `zip` takes the archive, and `xml` the
// model in it.

#include "import/assimp/package.hpp"

#include "base/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace meshbake;
  const std::string_view bytes = asText({data, size});
  import::Context context(__FILE__, {});  // The scanners do not read its file.
  try {
    if (std::string_view(MESHBAKE_EXTENSION) == "zip") {
      import::assimp::surveyPackage(context, bytes);
    } else {
      import::assimp::surveyModel(context, bytes);
    }
  } catch (const import::Refusal&) {
    return 0;
  }
  return 0;
}
