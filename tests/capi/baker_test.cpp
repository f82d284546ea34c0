// The C interface of the baker: linked, loaded as a plug-in, and from Python.

#include "meshbake/baker.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <memory>
#include <thread>

#include "base/text.hpp"
#include "inspect/rigged_scene.hpp"
#include "support/process.hpp"
#include "support/triangles.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;

struct CBaker : std::unique_ptr<MbBaker, void (*)(MbBaker*)> {
  CBaker() : unique_ptr(mbCreateBaker(), mbDestroyBaker) {}

  [[nodiscard]] std::string error() const { return mbBakerError(get()); }
  [[nodiscard]] Array<uint8_t> pack() const {
    size_t size = 0;
    const uint8_t* bytes = mbBakedPack(get(), &size);
    return {bytes, bytes + size};
  }

  /// With its attributes interleaved, and indices of 16 bits.
  void add(const Mesh& mesh) const {
    std::vector<Attribute> all = mesh.attributes;
    all.push_back({MB_POSITION, 0, mesh.positions});
    const size_t stride = 4 * all.size();
    std::vector<float> vertices(stride * mesh.vertexCount());
    std::vector<MbVertexArray> arrays;
    for (const Attribute& a : all) {
      float* first = &vertices[4 * arrays.size()];
      const size_t count = mbComponentCount(a.semantic);
      for (size_t i = 0; i < a.values.size(); ++i)
        first[i / count * stride + i % count] = a.values[i];
      arrays.push_back({a.semantic, a.index, first, stride * sizeof(float)});
    }
    const std::vector<uint16_t> indices(mesh.indices.begin(), mesh.indices.end());
    std::vector<MbMorphTarget> targets;
    targets.reserve(mesh.morph_targets.size());
    for (const MorphTarget& t : mesh.morph_targets) targets.push_back({t.name.c_str(), t.weight});
    const MbMeshArrays lent = {mesh.name.c_str(),
                               mesh.vertexCount(),
                               mesh.triangleCount(),
                               arrays.data(),
                               static_cast<uint32_t>(arrays.size()),
                               2,
                               indices.data(),
                               targets.data(),
                               static_cast<uint32_t>(targets.size())};
    REQUIRE(mbAddMesh(get(), &lent) == MB_BAKE_OK);
  }
};

/// What the command line makes of the sample, with LOD.
struct SamplePack : TempFolder {
  const std::string model = sourcePath("data/sample.glb").string();
  const std::string pack = (*this / "sample.mlpk").string();

  SamplePack() { REQUIRE(runMeshbake({"bake", model, "--lod", "-o", pack}).exit_code == 0); }
};

}  // namespace

TEST_CASE("Arrays bake through C as their scene does through C++") {
  Scene scene = riggedScene();
  scene.materials[1].textures = {{"baseColor", "net.png", 1, {0.5F, 0}, {2, 2}}};
  const PackFile expected(bake(scene).pack);
  const MbInfo& info = expected.info();
  const CBaker baker;
  for (const Mesh& mesh : scene.meshes) baker.add(mesh);
  for (const MbMaterial& material : expected.pack().materials())
    REQUIRE(mbAddMaterial(baker.get(), &material, info.textures) == MB_BAKE_OK);
  REQUIRE(mbAddSkin(baker.get(), info.skins, info.joints) == MB_BAKE_OK);
  for (const MbInstance& i : expected.pack().instances())
    REQUIRE(mbAddInstance(baker.get(), i.name, i.mesh, i.material, i.skin, i.matrix) == MB_BAKE_OK);
  REQUIRE(mbBakeArrays(baker.get()) == MB_BAKE_OK);
  CHECK((baker.pack() == bake(scene).pack));

  REQUIRE(mbSetOption(baker.get(), "attributes", "normal,uv7") == MB_BAKE_OK);
  REQUIRE(mbBakeArrays(baker.get()) == MB_BAKE_OK);
  CHECK_THAT(mbBakeWarning(baker.get(), 0), ContainsSubstring("uv7"));
  CHECK(mbBakeWarning(baker.get(), 1) == nullptr);
}

TEST_CASE("Meshes without instances are placed once, for that bake only") {
  const CBaker baker;
  baker.add(torus(8, 6));
  baker.add(terrain(3));
  REQUIRE(mbBakeArrays(baker.get()) == MB_BAKE_OK);
  Scene placed = sceneOf({torus(8, 6), terrain(3)});
  placed.materials = {Material()};
  CHECK((baker.pack() == bake(placed).pack));
  REQUIRE(mbAddInstance(baker.get(), nullptr, 1, MB_NONE, MB_NONE, nullptr) == MB_BAKE_OK);
  REQUIRE(mbBakeArrays(baker.get()) == MB_BAKE_OK);
  CHECK(PackFile(baker.pack()).info().source_triangles == 18);
  REQUIRE(mbAddInstance(baker.get(), "odd", 1, 0, MB_NONE, nullptr) == MB_BAKE_OK);
  CHECK(mbBakeArrays(baker.get()) == MB_BAKE_ERROR_INPUT_OUTPUT);
  CHECK_THAT(baker.error(), ContainsSubstring("'odd'") && ContainsSubstring("does not exist"));
  CHECK(baker.pack().empty());
}

TEST_CASE("Each misuse of the C interface has a code and a text") {
  const CBaker baker;
  const auto refused = [&](MbBakeStatus status, const char* text) {
    CHECK(status == MB_BAKE_ERROR_USAGE);
    CHECK_THAT(baker.error(), ContainsSubstring(text));
  };
  refused(mbSetOption(baker.get(), "max-vertices", "2"), "max-vertices");
  refused(mbSetOption(baker.get(), "budget-bytes", "1MB"), "only the command line");
  refused(mbSetOption(baker.get(), "lod", nullptr), "value is null");
  refused(mbWritePack(baker.get(), "unwritten.mlpk"), "no pack");
  const std::array<float, 9> corners = {0, 0, 0, 1, 0, 0, 0, 1, 0};
  MbVertexArray array = {MB_NORMAL, 0, corners.data(), 8};
  MbMeshArrays mesh = {"thin", 3, SIZE_MAX / 2, &array, 1, 0, nullptr, nullptr, 0};
  refused(mbAddMesh(baker.get(), &mesh), "limit");
  mesh.triangle_count = 2;
  refused(mbAddMesh(baker.get(), &mesh), "MB_POSITION");
  array.semantic = MB_POSITION;
  refused(mbAddMesh(baker.get(), &mesh), "stride");
  array.stride = 0;
  CHECK(mbAddMesh(baker.get(), &mesh) == MB_BAKE_OK);
  CHECK(baker.error().empty());
  CHECK(mbBakeArrays(baker.get()) ==
        MB_BAKE_ERROR_INPUT_OUTPUT);  // It has one triangle's vertices.
  CHECK(mbSetOption(baker.get(), "normals", "smooth") == MB_BAKE_OK);
  refused(mbBakeArrays(baker.get()), "normals: this acts on import");
}

TEST_CASE_METHOD(SamplePack,
                 "A budget set through C refuses what cannot fit, and changes no byte") {
  const CBaker baker;
  REQUIRE(mbSetOption(baker.get(), "lod", "true") == MB_BAKE_OK);
  CHECK(mbSetOption(baker.get(), "memory", "plenty") == MB_BAKE_ERROR_USAGE);
  REQUIRE(mbSetOption(baker.get(), "memory", "10kB") == MB_BAKE_OK);
  CHECK(mbBakeFile(baker.get(), model.c_str()) == MB_BAKE_ERROR_INPUT_OUTPUT);
  CHECK_THAT(baker.error(), ContainsSubstring("needs about") && ContainsSubstring("--memory"));
  REQUIRE(mbSetOption(baker.get(), "memory", "8MB") == MB_BAKE_OK);
  REQUIRE(mbBakeFile(baker.get(), model.c_str()) == MB_BAKE_OK);
  const bool same_bytes = asText(baker.pack()) == readText(pack);
  CHECK(same_bytes);
}

TEST_CASE("A pack is written through C, but never over its model") {
  TempFolder folder;
  constexpr std::string_view kModel = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
  const std::string model = folder.write("a.obj", kModel).string();
  const CBaker baker;
  REQUIRE(mbBakeFile(baker.get(), model.c_str()) == MB_BAKE_OK);
  CHECK(mbWritePack(baker.get(), (folder / "./a.obj").string().c_str()) == MB_BAKE_ERROR_USAGE);
  CHECK(readText(model) == kModel);
  CHECK(mbWritePack(baker.get(), (folder / "no/a.mlpk").string().c_str()) ==
        MB_BAKE_ERROR_INPUT_OUTPUT);
  CHECK(mbWritePack(baker.get(), (folder / "a.mlpk").string().c_str()) == MB_BAKE_OK);
  CHECK(readText(folder / "a.mlpk") == asText(baker.pack()));
}

TEST_CASE("A bake is cancelled from another thread, and one beside it goes on") {
  const std::array<CBaker, 2> bakers;
  for (const CBaker& baker : bakers) {
    for (uint32_t i = 0; i < 12; ++i) baker.add(torus(30 + i, 20));
    mbSetThreads(baker.get(), 1);
  }
  struct Watcher {
    MbBaker* baker;
    int calls = 0;
  } watcher = {bakers[0].get()};
  const auto cancel = [](void* user, double /*done*/) {
    auto& self = *static_cast<Watcher*>(user);
    if (++self.calls == 3) std::thread(mbCancelBake, self.baker).join();
  };
  mbSetProgress(bakers[0].get(), cancel, &watcher);
  MbBakeStatus beside = MB_BAKE_CANCELLED;
  std::thread other([&] { beside = mbBakeArrays(bakers[1].get()); });
  CHECK(mbBakeArrays(bakers[0].get()) == MB_BAKE_CANCELLED);
  other.join();
  CHECK(beside == MB_BAKE_OK);
  CHECK(mbBakeArrays(bakers[0].get()) == MB_BAKE_CANCELLED);
  CHECK(watcher.calls == 3);
}

#ifdef __linux__
TEST_CASE("libmeshbake exports the functions of its C headers and nothing else", "[unsanitized]") {
  std::string headers;
  for (const auto& header : std::filesystem::directory_iterator(sourcePath("include/meshbake"))) {
    if (header.path().extension() == ".h" && header.path().stem() != "shader")
      headers += readText(header);
  }
  std::vector<std::string> declared;
  for (const std::string_view line : split(headers, '\n')) {
    const size_t name = line.find(" mb");
    if (name == std::string_view::npos || std::isalpha(line[0]) == 0 ||
        line.starts_with("static") || line.starts_with("typedef"))
      continue;
    declared.emplace_back(line.substr(name + 1, line.find('(') - name - 1));
  }
  std::ranges::sort(declared);
  CHECK(declared.size() > 30);
  std::string listing;
  for (const std::string& name : declared) listing += name + '\n';
  CHECK(run({MESHBAKE_NM, "--dynamic", "--defined-only", "--format=just-symbols", MESHBAKE_LIBRARY},
            {{}, {"LC_ALL=C"}})
            .out == listing);
}

TEST_CASE_METHOD(SamplePack, "A C host loads the baker, and keeps its own settings",
                 "[unsanitized]") {
  const RunResult result = run({MESHBAKE_PLUGIN_HOST, MESHBAKE_LIBRARY, model, pack});
  CHECK(result.exit_code == 0);
  CHECK(result.out == std::string(version()) + '\n');
  CHECK(result.err.empty());
}

TEST_CASE_METHOD(SamplePack, "Python bakes through ctypes", "[unsanitized]") {
  requireProgram("python3");
  const RunResult result =
      run({"python3", sourcePath("tests/capi/ctypes_host.py"), MESHBAKE_LIBRARY, model, pack});
  CHECK(result.out == "bake_file cancel bake_arrays fail bake_file\n");
  CHECK(result.err.empty());
}
#endif

}  // namespace meshbake::test
