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

constexpr const char* kCollada = R"(<COLLADA version="1.4.1"><library_geometries>
<geometry id="g"><mesh><source id="p"><float_array id="a" count="9">0 0 0 1 0 0 0 1 0</float_array>
<technique_common><accessor source="#a" count="3" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="s">
<node id="n"><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>)";

/// Builds, in own/, libraries that have well-known names and a function that the real ones lack.
constexpr const char* kOwnLibraries = R"(
  mkdir own
  for name in z.so.1 zstd.so.1 png16.so.16 xcb.so.1 X11.so.6 stdc++.so.6 vulkan.so.1; do
    echo "int own_${name%%[.+]*}(void) { return 1; }" |
      )" MESHBAKE_C_COMPILER R"( -shared -fPIC -xc - -o own/lib$name -Wl,-soname,lib$name
  done
)";

std::string configure(const std::string& source, const std::string& options) {
  return fmt::format(
      "cmake -G Ninja -B build -S '{}' -DCMAKE_C_COMPILER='{}' -DCMAKE_CXX_COMPILER='{}' {}\n",
      source, MESHBAKE_C_COMPILER, MESHBAKE_CXX_COMPILER, options);
}

}  // namespace

TEST_CASE("an installed tree runs anywhere and links into programs", "[unsanitized]") {
  Installed project;
  project.write("a.dae", kCollada);
  const RunResult libraries = project.shell(0, R"(
    env -i tree/bin/meshbake bake tree/share/meshbake/sample.glb -q
    env -i tree/bin/meshbake preview sample.mlpk -o sample.png -q >&2
    test -s sample.png
    env -i LD_PRELOAD=$(ls tree/lib*/meshbake/window.so) /bin/true
    readelf -d tree/bin/meshbake $(find tree -name '*.so*') | grep -E '\(RPATH|PATH\).*(\[|:)/' || true
    env -i tree/bin/meshbake bake a.dae -q
    ldd tree/bin/meshbake tree/lib*/meshbake/window.so | grep -F '=>' | grep -vF "$PWD/tree/" |
      grep -vE 'lib(c|m|mvec|dl|rt|pthread)\.so' || true)");
  CHECK(libraries.out.empty());

  project.write("a.obj", gridObj(10));
  project.shell(0, configure(sourcePath("docs/examples"), "-DCMAKE_PREFIX_PATH=$PWD/tree") +
                       "ninja -C build");
  CHECK(project
            .shell(0,
                   "build/bake_mesh > quad; build/load_pack quad\n"
                   "build/bake_mesh a.obj > grid; build/load_pack grid\n"
                   "build/bake_mesh a.dae > one; build/load_pack one")
            .out == "2 triangles\n200 triangles\n1 triangles\n");
}

TEST_CASE("the installed baker goes into a plug-in", "[unsanitized]") {
  Installed project;
  project.write("a.dae", kCollada);
  project.write("editor/plugin.cpp", R"(
    #include <meshbake/bake.hpp>
    #include <meshbake/error.hpp>
    #include <meshbake/import.hpp>
    #include <sstream>
    extern "C" int bakes(const char* path) {
      try {
        std::stringstream text;
        text << 0.5 * meshbake::bake(meshbake::importModel(path).scene).pack.size();
        double number = 0;
        return text >> number && number > 0 ? 1 : 0;
      } catch (const meshbake::Error&) {
        return -1;
      }
    })");
  project.write("editor/host.c", R"(
    #include <dlfcn.h>
    #include <stdio.h>
    int bakes(const char*);
    int main(void) {
    #ifndef LINKED
      void* plugin = dlopen("build/libplugin.so", RTLD_NOW);
      if (!plugin) return puts(dlerror());
      int (*bakes)(const char*) = dlsym(plugin, "bakes");
    #endif
      printf("%d %d %d", bakes("tree/share/meshbake/sample.glb"), bakes("a.dae"), bakes("no.obj"));
      return 0;
    })");
  project.write("editor/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.25)
    project(editor C CXX)
    find_package(meshbake REQUIRED COMPONENTS baker)
    add_library(plugin MODULE plugin.cpp)
    target_link_libraries(plugin PRIVATE meshbake::baker)
    target_link_options(plugin PRIVATE LINKER:--no-undefined)
    add_executable(host host.c)
    add_executable(cpp_host host.c)
    target_link_libraries(cpp_host PRIVATE -Wl,--no-as-needed stdc++)
    add_executable(tool host.c plugin.cpp)
    target_compile_definitions(tool PRIVATE LINKED)
    target_link_libraries(tool PRIVATE meshbake::baker))");
  std::vector<std::string> compilers = {""};
  // The system's is usually older than ours, and so is its C++ runtime.
  if (std::filesystem::exists("/usr/bin/g++")) {
    compilers.emplace_back("-DCMAKE_C_COMPILER=/usr/bin/gcc -DCMAKE_CXX_COMPILER=/usr/bin/g++");
  }
  for (const std::string& compiler : compilers) {
    project.shell(0, "rm -rf build\n" +
                         configure("editor", "-DCMAKE_PREFIX_PATH=$PWD/tree " + compiler) +
                         "ninja -C build");
    for (const std::string program : {"host", "cpp_host", "tool"}) {
      CAPTURE(compiler, program);
      CHECK(project.shell(0, "env -i build/" + program).out == "1 1 -1");
    }
  }
}

TEST_CASE("a game that links the installed reader keeps its own libraries", "[unsanitized]") {
  Installed project;
  project.shell(0, kOwnLibraries);
  project.write("game/game.c", R"(
    #include <meshbake/reader.h>
    int own_z(void), own_png16(void), own_stdc(void), own_vulkan(void), own_zstd(void);
    int main(void) {
      const int own = own_z() + own_png16() + own_stdc() + own_vulkan() + own_zstd();
      return own == 5 && mbResultText(MB_OK) ? 0 : 1;
    })");
  project.write("game/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.25)
    project(game C)
    find_package(meshbake REQUIRED)
    add_executable(game game.c)
    file(GLOB own "${CMAKE_SOURCE_DIR}/../own/*")
    target_link_libraries(game PRIVATE meshbake::reader ${own}))");
  project.shell(0,
                configure("game", "-DCMAKE_PREFIX_PATH=$PWD/tree") + "ninja -C build; build/game");
}

TEST_CASE("an editor that links the installed baker keeps its own Assimp", "[unsanitized]") {
  Installed project;
  project.write("a.dae", kCollada);
  // Ours calls Assimp::Importer's constructor, which the editor's has too.
  project.write("assimp.c", R"(
    void _ZN6Assimp8ImporterC1Ev(void) { __builtin_trap(); }
    int own_assimp(void) { return 7; })");
  project.shell(0, "mkdir own; name=$(ls '" MESHBAKE_PREFIX_PATH
                   "/lib' | grep -xE 'libassimp.so.[0-9]+')\n" MESHBAKE_C_COMPILER
                   " -shared -fPIC assimp.c -o own/$name -Wl,-soname,$name");
  project.write("editor/editor.cpp", R"(
    #include <meshbake/import.hpp>
    extern "C" int own_assimp();
    int main() { return own_assimp() + meshbake::importModel("a.dae").scene.meshes.size(); })");
  project.write("editor/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.25)
    project(editor CXX)
    find_package(meshbake REQUIRED COMPONENTS baker)
    add_executable(editor editor.cpp)
    file(GLOB own "${CMAKE_SOURCE_DIR}/../own/*")
    target_link_libraries(editor PRIVATE meshbake::baker ${own}))");
  project.shell(0, configure("editor", "-DCMAKE_PREFIX_PATH=$PWD/tree") + "ninja -C build");
  project.shell(8, "build/editor");
}

TEST_CASE("a GPU's driver gets its own libraries, and not the installed tree's", "[unsanitized]") {
  Installed project;
  project.write("driver.c", R"(
    #include <stdio.h>
    int own_z(void), own_zstd(void), own_xcb(void), own_X11(void), own_stdc(void);
    __attribute__((constructor)) static void start(void) {
      printf("own: %d\n", own_z() + own_zstd() + own_xcb() + own_X11() + own_stdc());
    })");
  project.write("driver.json", R"({"file_format_version": "1.0.0",
    "ICD": {"library_path": "./driver.so", "api_version": "1.3.0"}})");
  project.shell(
      0,
      std::string(kOwnLibraries) +
          "rm own/libvulkan*\n" MESHBAKE_C_COMPILER
          R"( -shared -fPIC driver.c own/* -o driver.so -Wl,--enable-new-dtags,-rpath,$PWD/own)");
  const RunResult result = project.shell(4, R"(
    env -i VK_DRIVER_FILES=$PWD/driver.json tree/bin/meshbake preview --vk -o a.png \
      tree/share/meshbake/sample.glb)");
  CHECK_THAT(result.out, ContainsSubstring("own: 5"));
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
  if (!std::filesystem::exists(sourcePath(".git"))) reportMissing("the git history");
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
