#include <fmt/format.h>

#include "cli/project.hpp"

namespace meshbake::test {
namespace {

/// An installed tree in `tree`, moved there from where it was installed.
struct Installed : Project {
  Installed() {
    if (!MESHBAKE_BUNDLES_LIBRARIES) SKIP("this build installs without its libraries");
    shell(0, "cmake --install '" MESHBAKE_BINARY_DIR "' --prefix first >log; mv first tree");
  }
};

std::string configure(const std::string& source, const std::string& options) {
  return fmt::format(
      "cmake -G Ninja -B build -S '{}' -DCMAKE_C_COMPILER='{}' -DCMAKE_CXX_COMPILER='{}' {}\n",
      source, MESHBAKE_C_COMPILER, MESHBAKE_CXX_COMPILER, options);
}

}  // namespace

TEST_CASE("an installed tree runs anywhere and links into programs", "[unsanitized]") {
  Installed project;
  project.write("a.stl",
                "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 "
                "0\nendloop\nendfacet\nendsolid\n");
  const RunResult libraries = project.shell(0, R"(
    env -i tree/bin/meshbake bake tree/share/meshbake/sample.glb -q
    env -i tree/bin/meshbake preview sample.mlpk -o sample.png -q >&2
    test -s sample.png
    env -i LD_PRELOAD=$(ls tree/lib*/meshbake/window.so) /bin/true
    readelf -d tree/bin/meshbake tree/lib*/meshbake/*.so* | grep 'PATH).*[[:]/' || true
    env -i tree/bin/meshbake bake a.stl -q
    ldd tree/bin/meshbake tree/lib*/meshbake/window.so | grep -F '=>' | grep -vF "$PWD/tree/" |
      grep -vE 'lib(c|m|mvec|dl|rt|pthread)\.so' || true)");
  CHECK(libraries.out.empty());

  project.write("a.obj", gridObj(10));
  project.shell(0, configure(sourcePath("docs/examples"), "-DCMAKE_PREFIX_PATH=$PWD/tree") +
                       "ninja -C build");
  CHECK(project
            .shell(0,
                   "build/bake_mesh > quad; build/load_pack quad\n"
                   "build/bake_mesh a.obj > grid; build/load_pack grid")
            .out == "2 triangles\n200 triangles\n");
}

TEST_CASE("meshbake_add_packs bakes just the model whose file was touched", "[unsanitized]") {
  Installed project;
  project.writeGltf("game/art/deep/a b", "a%20b.bin");
  project.writeGltf("game/art/other", "other.bin");
  project.write("game/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.25)
    project(game NONE)
    find_package(meshbake REQUIRED)
    meshbake_add_packs(packs BASE_DIR art MODELS "art/deep/a b.gltf" art/other.gltf OPTIONS --lossless))");
  project.shell(0, configure("game", "-DCMAKE_PREFIX_PATH=$PWD/tree") + "ninja -C build");
  CHECK(project.tree("build/packs").size() == 2);
  CHECK(project.stamp("build/packs/deep/a b.mlpk").exists());
  CHECK_THAT(project.shell(0, "sleep 0.02; touch game/art/deep/*.bin; ninja -C build").out,
             ContainsSubstring("Baking deep/a b.gltf") && !ContainsSubstring("other"));
  CHECK_THAT(project.shell(0, "ninja -C build").out, ContainsSubstring("no work to do"));
  project.write("game/art/deep/meshbake.toml", "lod = true");
  CHECK_THAT(project.shell(0, "ninja -C build; meshbake info build/packs/deep/*.mlpk").out,
             ContainsSubstring("lod=true"));
}

TEST_CASE("FetchContent builds the reader alone", "[unsanitized]") {
  if (!std::filesystem::exists(sourcePath(".git"))) SKIP("this is not a git checkout");
  Project project;
  project.write("a.obj", gridObj(10));
  const std::string options = fmt::format(
      "-DMESHBAKE_URL='file://{0}' -DMESHBAKE_TAG=$(git -C '{0}' rev-parse HEAD) "
      "-DCMAKE_PREFIX_PATH='{1}'",
      MESHBAKE_SOURCE_DIR, MESHBAKE_PREFIX_PATH);
  const std::string log =
      project.shell(0, configure(sourcePath("docs/examples"), options) + "ninja -C build").out;
  CHECK_THAT(log, ContainsSubstring("meshbake_reader") && !ContainsSubstring("meshbake_baker"));
  CHECK(project.shell(0, "meshbake bake -q a.obj; build/load_pack a.mlpk").out ==
        "200 triangles\n");
}

}  // namespace meshbake::test
