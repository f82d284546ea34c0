#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "import/models.hpp"
#include "meshbake/threads.hpp"
#include "support/folders.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("Text STL loses no triangle in silence") {
  const std::string facet =
      "facet normal -nan(ind) 0 0\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 3 "
      "0\nendloop\nendfacet\n";
  const std::string solid = "solid my vertex\n" + facet + "endsolid my vertex\n";
  const Scene scene =
      loadText("a.stl", solid + "stray text\nSOLID B\n" +
                            replaced(facet, "facet normal", "FACET NORMAL") + "ENDSOLID")
          .scene;
  checkNear(measure(scene).facing, {0, 0, 6});
  CHECK((scene.nodes.at(0).name == "my vertex" && scene.meshes.at(1).name == "B"));
  CHECK_THAT(refusalOfText("a.stl", replaced(solid, "endloop", "vertex 0 1 1\nendloop")),
             ContainsSubstring("4 corners"));
  const std::string far = replaced(solid, "0 0 0\nvertex 2 0 0\nvertex 0 3 0",
                                   "0 0 5000000.01\nvertex 2 0 5000000.01\nvertex 0 3 5000000.02");
  checkNear(measure(loadText("a.stl", far).scene).high, {2, 3, 5000000.02}, 1e-7);
}

TEST_CASE("A facet needs no normal, and a bad number is found by its line") {
  const std::string text =
      "solid\nfacet\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 3 0\nendfacet\nendsolid\n";
  checkNear(measure(loadText("a.stl", text).scene).facing, {0, 0, 3});
  CHECK_THAT(refusalOfText("a.stl", replaced(text, "2", "two")),
             ContainsSubstring("line 4: 'two'"));
  CHECK_THAT(refusalOfText("a.stl", replaced(text, "vertex 2", "endsolid\nsolid\nvertex 2")),
             ContainsSubstring("no endfacet"));
}

TEST_CASE("Binary STL has its colours in either convention") {
  for (const auto& [header, red] :
       {std::pair<std::string, uint16_t>("COLOR=", 0x001F), {"\xEF\xBB\xBF", 0xFC00}}) {
    const std::string file = fmt::format("{:80}", header).substr(0, 80) + bytesOf<int32_t>({1}) +
                             bytesOf<float>({0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 3, 0}) +
                             bytesOf<uint16_t>({red});
    checkNear(valueAt(loadText("a.stl", file).scene.meshes.at(0), 0, MB_COLOR), {1, 0, 0, 1});
  }
}

TEST_CASE("STL is read as text and as binary, and refused when it is cut off") {
  const std::string text =
      "solid part\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 3 "
      "0\nendloop\nendfacet\nendsolid part\n";
  const std::string binary = fmt::format("{:80}", "solid but binary") + bytesOf<int32_t>({1}) +
                             bytesOf<float>({0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 3, 0}) +
                             std::string(2, '\0');
  for (const std::string& file : {text, "\xEF\xBB\xBF" + text, binary, binary + "\n"}) {
    const ImportedModel model = loadText("a.stl", file);
    checkNear(measure(model.scene).facing, {0, 0, 3});
    CHECK(model.warnings.empty());
    CHECK_THAT(refusalOfText("a.stl", file.substr(0, file.size() - 20)),
               ContainsSubstring("truncated"));
  }
}

TEST_CASE("The STL cases have the colours that their tools meant") {
  for (const std::string tool : {"magics", "meshlab", "viscam"}) {
    CAPTURE(tool);
    const Mesh mesh = loadCase("stl/" + tool + "_colour.stl").scene.meshes.at(0);
    checkNear(valueAt(mesh, 0, MB_COLOR), {1, 0, 0, 1}, 0);
    checkNear(valueAt(mesh, 3, MB_COLOR), {0, 0, 1, 1}, 0);
  }
  const Mesh plain = loadCase("stl/solidworks.stl").scene.meshes.at(0);
  CHECK(import::findAttribute(plain, MB_COLOR) == nullptr);
}

TEST_CASE("A Magics facet with no colour of its own takes the header's") {
  const std::string facet = bytesOf<float>({0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 3, 0});
  const std::string file = std::string("COLOR=\0\xFF\0\xFF", 10) + std::string(70, ' ') +
                           bytesOf<int32_t>({3}) + facet + bytesOf<uint16_t>({0x801F}) + facet +
                           bytesOf<uint16_t>({0x001F}) + facet + bytesOf<uint16_t>({0});
  const Mesh mesh = loadText("a.stl", file).scene.meshes.at(0);
  checkNear(valueAt(mesh, 0, MB_COLOR), {0, 1, 0, 1});
  checkNear(valueAt(mesh, 3, MB_COLOR), {1, 0, 0, 1});
  checkNear(valueAt(mesh, 6, MB_COLOR), {0, 0, 0, 1});
}

TEST_CASE("STL's facets share a vertex only if their normals agree or are replaced") {
  const std::string text =
      "solid\nfacet normal 0 0 1\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 3 0\nendfacet\n"
      "facet normal 0 1 0\nvertex 0 0 0\nvertex 0 0 1\nvertex 2 0 0\nendfacet\nendsolid\n";
  const Mesh mesh = loadText("a.stl", text).scene.meshes.at(0);
  CHECK(mesh.vertexCount() == 6);
  checkNear(valueAt(mesh, 0, MB_NORMAL), {0, 0, 1});
  checkNear(valueAt(mesh, 3, MB_NORMAL), {0, 1, 0});
  CHECK(loadText("a.stl", replaced(text, "0 1 0", "0 0 1")).scene.meshes.at(0).vertexCount() == 4);
  const ImportOptions smooth = {.root = {}, .normals = NormalMode::kSmooth, .crease_degrees = 120};
  CHECK(loadText("a.stl", text, smooth).scene.meshes.at(0).vertexCount() == 4);
}

TEST_CASE("STL's corners are welded however far apart and however many they are", "[threads]") {
  constexpr int kLoose = 60000;
  std::string binary = std::string(80, ' ') + bytesOf<int32_t>({2 * kLoose});
  for (int i = 0; i < 2 * kLoose; ++i) {
    const auto x = static_cast<float>(i % kLoose);
    binary += bytesOf<float>({0, 0, 0, x, 0, 0, x, 1, 0, x, 0, 1}) + std::string(2, '\0');
  }
  for (const unsigned threads : {1, 3}) {
    const ThreadLimit limit(threads);
    const ImportedModel model = loadText("a.stl", binary);
    const Mesh& mesh = model.scene.meshes.at(0);
    CHECK(mesh.vertexCount() == size_t{3} * kLoose);
    size_t wrong = 0;
    for (size_t i = 0; i < mesh.indices.size(); ++i)
      wrong += mesh.indices[i] != i % (size_t{3} * kLoose) ? 1 : 0;
    CHECK(wrong == 0);
    checkNear(measure(model.scene).facing, {kLoose, 0, 0});
  }
}

TEST_CASE("A large STL is the same as text and as binary, on any number of threads", "[threads]") {
  constexpr int kCount = 20000;
  std::string text = "solid\n";
  std::string binary = std::string(80, ' ') + bytesOf<int32_t>({kCount});
  for (int i = 0; i < kCount; ++i) {
    const auto x = static_cast<float>(i);
    text += fmt::format(
        "facet normal 0 0 1\n outer loop\n vertex {0} 0 0\n vertex {1} 0 0\n vertex {0} 1 0\n "
        "endloop\nendfacet\n",
        x, x + 1);
    binary += bytesOf<float>({0, 0, 1, x, 0, 0, x + 1, 0, 0, x, 1, 0}) + std::string(2, '\0');
  }
  const auto read = [&](const std::string& file, unsigned threads) {
    const ThreadLimit limit(threads);
    return loadText("a.stl", file).scene;
  };
  const Scene scene = read(binary, 1);
  checkNear(measure(scene).facing, {0, 0, kCount * 0.5});
  CHECK(scene.meshes.at(0).vertexCount() < 2.1 * kCount);
  CHECK(isSame(scene, read(binary, 8)));
  CHECK(isSame(scene, read(text + "endsolid", 8)));
  CHECK_THAT(refusalOfText("a.stl", replaced(text, "vertex 19999 1", "vertex x 1")),
             ContainsSubstring("line 139999: 'x'"));
}

}  // namespace
}  // namespace meshbake::test
