// Fuzzes the reader of the files whose names end in MESHBAKE_EXTENSION, and the bake after it.

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "base/text.hpp"
#include "import/invariants.hpp"
#include "import/obj/mtl.hpp"
#include "meshbake/bake.hpp"
#include "meshbake/error.hpp"
#include "meshbake/import.hpp"
#include "meshbake/threads.hpp"
#include "meshbake/verify.hpp"

namespace meshbake::test {
namespace {

namespace fs = std::filesystem;

void require(std::string_view broken_promise) {
  if (broken_promise.empty()) return;
  fmt::print(stderr, "{}\n", broken_promise);
  std::abort();
}

/// Writes the bytes as a file that is alone in its folder.
fs::path save(std::string_view bytes) {
  static const fs::path kFolder =
      fs::temp_directory_path() / fmt::format("meshbake-fuzz-{}", getpid());
  static const bool kMade =
      fs::create_directories(kFolder) && std::atexit([] { fs::remove_all(kFolder); }) == 0;
  require(kMade ? "" : "cannot make a folder");
  fs::path path = kFolder / "model." MESHBAKE_EXTENSION;
  fs::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

void bakeIfSmall(const Scene& scene, bool lod) {
  size_t work = scene.instances.size();
  for (const Mesh& mesh : scene.meshes) work += mesh.triangleCount() + mesh.vertexCount();
  if (work > 2000) return;
  BakeOptions options;
  options.lod = lod;
  for (const Finding& finding : verify(PackFile(bake(scene, options).pack), &scene))
    require(describe(finding));
}

/// The size picks the options.
void fuzzModel(std::string_view bytes) {
  static const ThreadLimit kLimit(1);
  const size_t size = bytes.size();
  const fs::path path = save(bytes);
  try {
    const ImportOptions options = {path.parent_path(), static_cast<NormalMode>(size % 3), 60,
                                   size % 2 == 0};
    const Scene scene = importModel(path, options).scene;
    require(brokenPromise(scene));
    if (size % 5 < 2) bakeIfSmall(scene, size % 5 == 0);
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::kInputOutput ? "" : "a bad file is not an input error");
  }
}

}  // namespace
}  // namespace meshbake::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace meshbake;
  if (std::string_view(MESHBAKE_EXTENSION) != "mtl") {
    test::fuzzModel(asText({data, size}));
    return 0;
  }
  for (const Material& material : import::obj::parseMtl(asText({data, size}))) {
    test::require(test::brokenPromise(material));
  }
  return 0;
}
