#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>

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

/// A ball of radius 1 with smooth normals.
std::string ballObj(int rings) {
  std::string text;
  for (int i = 0; i < (rings + 1) * 2 * rings; ++i) {
    const int ring = i / (2 * rings);
    const double around = std::numbers::pi * (i % (2 * rings)) / rings;
    const double wide = ring % rings == 0 ? 0 : std::sin(std::numbers::pi * ring / rings);
    text += fmt::format("v {0} {1} {2}\nvn {0} {1} {2}\n", wide * std::cos(around),
                        std::cos(std::numbers::pi * ring / rings), wide * std::sin(around));
  }
  for (int i = 0; i < rings * 2 * rings; ++i) {
    const int next = (i + 1) % (2 * rings) == 0 ? i + 1 - 2 * rings : i + 1;
    text += fmt::format("f {0}//{0} {1}//{1} {2}//{2} {3}//{3}\n", i + 1, next + 1,
                        next + 2 * rings + 1, i + 2 * rings + 1);
  }
  return text;
}

/// What a Vulkan example printed and drew.
struct ExamplePicture {
  static constexpr int kSide = 256;
  int meshlets = 0, pages = 0;
  std::string pixels;

  /// Under the validation layers, which must have nothing to say.
  ExamplePicture(const Project& project, const std::string& program, const std::string& pack,
                 const std::string& more) {
    const RunResult result =
        project.shell(0, fmt::format("VK_DRIVER_FILES='{0}/icd.d' "
                                     "VK_LAYER_PATH='{0}/explicit_layer.d' VK_LOADER_DEBUG=layer "
                                     "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation "
                                     "VK_LAYER_VALIDATE_SYNC=1 build/{1} {2} out.ppm {3}",
                                     MESHBAKE_VULKAN_DATA, program, pack, more));
    CHECK_THAT(result.err,
               ContainsSubstring("Insert instance layer \"VK_LAYER_KHRONOS_validation"));
    CHECK_THAT(result.out,
               Catch::Matchers::Matches("[0-9]+ meshlets from [0-9]+ of [0-9]+ pages\n"));
    std::string word;
    std::istringstream(result.out) >> meshlets >> word >> word >> pages;
    const std::string file = project.read("out.ppm");
    pixels = file.substr(file.find('\n') + 1);
    REQUIRE(pixels.size() == 3 * kSide * kSide);
  }

  [[nodiscard]] int red(int pixel) const { return static_cast<uint8_t>(pixels[3 * pixel]); }

  /// Pixels that are not those of the ball, but for the `rim` of them at its outline. The eye is
  /// `distance` times half its box's diagonal away, and the focal length is the picture's side.
  [[nodiscard]] int unlikeBall(double distance, double rim) const {
    const double eye = distance * std::numbers::sqrt3;
    const double outline = kSide / std::sqrt(eye * eye - 1);
    const double brightest = red(kSide * kSide / 2 + kSide / 2);
    int wrong = 0;
    for (int i = 0; i < kSide * kSide; ++i) {
      const int row = i / kSide;
      const double out = std::hypot(i % kSide + 0.5 - kSide / 2.0, row + 0.5 - kSide / 2.0);
      const double miss = eye * out / std::hypot(out, kSide);  // Of the ray, from the centre.
      if (out > outline + rim) wrong += red(i) != 0;
      if (out < outline - rim) {
        wrong += red(i) == 0 || std::abs(red(i) / brightest - 0.25 -
                                         0.75 * std::sqrt(1 - miss * miss)) > 0.04 * rim;
      }
    }
    return wrong;
  }
};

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

TEST_CASE("an installed libmeshbake serves a C program and a plain host", "[unsanitized]") {
  requireProgram("python3");
  Installed project;
  project.write("a.dae", kCollada);
  project.write("host.py", R"(import ctypes
library = ctypes.CDLL("tree/lib/libmeshbake.so")
library.mbCreateBaker.restype = ctypes.c_void_p
print(library.mbBakeFile(ctypes.c_void_p(library.mbCreateBaker()), b"a.dae")))");
  project.shell(0, configure(sourcePath("docs/examples"), "-DCMAKE_PREFIX_PATH=$PWD/tree") +
                       "ninja -C build bake_file load_pack");
  CHECK(project
            .shell(0,
                   "env -i build/bake_file a.dae a.mlpk >&2; build/load_pack a.mlpk\n"
                   "env -i $(command -v python3) host.py")
            .out == "1 triangles\n0\n");
}

TEST_CASE("the Vulkan examples draw and trace a pack from the installed package", "[unsanitized]") {
  Installed project;
  project.write("ball.obj", ballObj(100));
  project.shell(
      0, configure(
             sourcePath("docs/examples/vulkan"),
             "-DCMAKE_C_FLAGS='-Wall -Werror' \"-DCMAKE_PREFIX_PATH=$PWD/tree;" MESHBAKE_PREFIX_PATH
             "\"") +
             R"(
    ninja -C build
    meshbake bake -q ball.obj --lod --page-size 16KiB
    meshbake bake -q tree/share/meshbake/sample.glb --lod --compression packed)");
  std::vector<int> meshlets;
  for (const std::string program : {"draw_pack", "trace_pack"}) {
    CAPTURE(program);
    const ExamplePicture near(project, program, "ball.mlpk", "1");
    const ExamplePicture far(project, program, "ball.mlpk", "4");
    const ExamplePicture cramped(project, program, "ball.mlpk", "1 2");
    CHECK(near.unlikeBall(1, 1.5) == 0);
    CHECK(far.unlikeBall(4, 1.5) == 0);
    CHECK(cramped.unlikeBall(1, 6) == 0);
    CHECK(far.meshlets < near.meshlets);
    CHECK(far.pages < near.pages);
    CHECK(cramped.pages == 2);
    CHECK(cramped.meshlets < near.meshlets);
    meshlets.push_back(near.meshlets);
  }
  CHECK(meshlets[0] < 0.6 * meshlets[1]);  // Only the first culls.

  const ExamplePicture drawn(project, "draw_pack", "sample.mlpk", "");
  const ExamplePicture traced(project, "trace_pack", "sample.mlpk", "");
  int covered = 0;
  int different = 0;
  for (int i = 0; i < ExamplePicture::kSide * ExamplePicture::kSide; ++i) {
    covered += drawn.red(i) != 0;
    different += std::abs(drawn.red(i) - traced.red(i)) > 4;
  }
  CHECK(covered > 2000);
  CHECK(different < covered / 100);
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
