// The readers of models, and the bake after them.

#include <fmt/format.h>

#include "fuzz/targets/targets.hpp"
#include "import/assimp/package.hpp"
#include "import/estimate.hpp"
#include "import/invariants.hpp"
#include "import/obj/mtl.hpp"
#include "meshbake/bake.hpp"
#include "meshbake/error.hpp"
#include "meshbake/import.hpp"
#include "meshbake/verify.hpp"

namespace meshbake::test {
namespace {

bool isSmall(const Scene& scene) {
  size_t work = scene.instances.size();
  for (const Mesh& mesh : scene.meshes) work += mesh.triangleCount() + mesh.vertexCount();
  return work <= 2000;
}

void bakeIfSmall(const Scene& scene, bool lod) {
  if (!isSmall(scene)) return;
  BakeOptions options;
  options.lod = lod;
  for (const Finding& finding : verify(PackFile(bake(scene, options).pack), &scene))
    require(describe(finding));
}

/// Under a budget that leaves room for nothing, meshes are set aside and read back.
void requireSameUnderBudget(const std::filesystem::path& path, ImportOptions options,
                            const Scene& scene) try {
  options.memory = {64, UINT64_MAX};
  const Scene stored = importModel(path, options).scene;
  require(stored.meshes.size() == scene.meshes.size() ? "" : "a budget changes the meshes");
  for (size_t m = 0; m < scene.meshes.size(); ++m) {
    const LoadedMesh loaded(stored.meshes[m]);
    const Mesh& mesh = scene.meshes[m];
    const bool is_same = loaded->positions == mesh.positions && loaded->indices == mesh.indices &&
                         std::ranges::equal(loaded->attributes, mesh.attributes, {},
                                            &Attribute::values, &Attribute::values);
    require(is_same ? "" : "a budget changes a mesh");
  }
  if (!isSmall(scene)) return;
  BakeOptions baking;
  baking.lod = scene.meshes[0].indices.size() % 2 == 0;
  Array<uint8_t> pack;
  try {
    pack = bake(scene, baking).pack;
  } catch (const Error&) {
    return;
  }
  baking.memory = options.memory;
  require(bake(stored, baking).pack == pack ? "" : "a budget changes the pack");
} catch (const Error& error) {
  require(fmt::format("refused only under a budget: {}", error.what()));
}

/// Our own scanners of a 3MF file, without Assimp.
void survey(decltype(import::assimp::surveyModel) scanner, std::string_view bytes) {
  static const std::filesystem::path kUnread = save("unread.3mf", "");
  import::Context context(kUnread, {});
  try {
    scanner(context, bytes);
  } catch (const import::Refusal&) {
    return;
  }
}

}  // namespace

// The size picks the options.
void fuzzModel(std::string_view extension, std::string_view bytes) {
  const size_t size = bytes.size();
  const std::filesystem::path path = save(fmt::format("model.{}", extension), bytes);
  require(import::estimateTriangles(path) >> 40 == 0 ? "" : "an estimate is out of range");
  try {
    ImportOptions options = {path.parent_path(), static_cast<NormalMode>(size % 3), 60,
                             size % 2 == 0};
    if (size % 7 == 0) options.skip_nodes = {"*[1b]"};
    options.skip_hidden = size % 11 == 0;
    const Scene scene = importModel(path, options).scene;
    require(brokenPromise(scene));
    for (const SourceImage& image : scene.images) {
      if (image.embedded) readImage(image);
    }
    if (size % 8 == 1) requireSameUnderBudget(path, options, scene);
    if (size % 5 < 2) bakeIfSmall(scene, size % 5 == 0);
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::kInputOutput ? "" : "a bad file is not an input error");
  }
}

void fuzzMtl(std::string_view bytes) {
  for (const Material& material : import::obj::parseMtl(bytes)) require(brokenPromise(material));
}

void fuzzZip(std::string_view bytes) {
  survey(import::assimp::surveyPackage, bytes);
}

void fuzzXml(std::string_view bytes) {
  survey(import::assimp::surveyModel, bytes);
}

}  // namespace meshbake::test
