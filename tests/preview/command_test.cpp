#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/files.hpp"
#include "preview/frame_timer.hpp"
#include "scenes.hpp"
#include "support/process.hpp"

using namespace meshbake;
using namespace meshbake::test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

namespace {

struct Desk {
  Validation finds_lavapipe;
  TempFolder folder;
  std::vector<std::string> environment = {"DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"};

  Desk() { writeFile(folder / "square.mlpk", bake(squareScene(), {.lod = true}).pack); }

  RunResult preview(std::vector<std::string> words) {
    words.insert(words.begin(), "preview");
    return runMeshbake(words, {folder.path(), environment});
  }

  void checkRefusal(const std::vector<std::string>& words, int exit_code, const char* cause) {
    const RunResult result = preview(words);
    CHECK(result.exit_code == exit_code);
    CHECK_THAT(result.err, ContainsSubstring(cause));
  }
};

}  // namespace

TEST_CASE_METHOD(Desk, "preview draws a model with no driver, and --vk then says what is missing") {
  environment.emplace_back("VK_DRIVER_FILES=none.json");
  CHECK(preview({sourcePath("data/sample.glb"), "--size", "64x48"}).exit_code == 0);
  const std::string picture = readText(folder / "sample.preview.png");
  CHECK_THAT(picture, StartsWith("\x89PNG"));
  checkRefusal({"--vk", "square.mlpk", "-o", "sample.preview.png"}, 4, "no Vulkan driver");
  CHECK(readText(folder / "sample.preview.png") == picture);
}

TEST_CASE_METHOD(Desk, "preview --vk writes a picture and times the paths with no display") {
  const RunResult shot = preview({"--vk", "--validate", "square.mlpk", "-o", "shot.png"});
  CHECK(shot.exit_code == 0);
  CHECK_THAT(shot.err, ContainsSubstring(" path"));
  CHECK_THAT(readText(folder / "shot.png"), StartsWith("\x89PNG"));

  const RunResult bench = preview(
      {"--vk", "--bench", "--path", "cluster", "--copies", "9", "--size", "64x64", "square.mlpk"});
  CHECK(bench.exit_code == 0);
  CHECK_THAT(bench.out, ContainsSubstring("18 triangles in 9 instances") &&
                            ContainsSubstring("+ cone") && ContainsSubstring("full detail"));

  checkRefusal({"--vk", "square.mlpk"}, 4, "display");
  checkRefusal({"--vk", "square.mlpk", "--device", "Abacus", "-o", "a.png"}, 4, "Abacus");
  CHECK(preview::FrameTimer().milliseconds(readFile(folder / "square.mlpk")) > 0);
}

TEST_CASE_METHOD(Desk, "Culling keeps the picture with subgroups of another size") {
  environment.emplace_back("LP_NATIVE_VECTOR_WIDTH=128");  // Lavapipe's then have 4 lanes, not 8.
  std::vector<std::string> words = {"--vk", sourcePath("data/sample.glb"), "--size", "160x120"};
  words.insert(words.end(), {"-o", "shot.png"});
  REQUIRE(preview(words).exit_code == 0);
  const std::string culled = readText(folder / "shot.png");
  words.emplace_back("--no-cull");
  REQUIRE(preview(words).exit_code == 0);
  CHECK(std::ranges::equal(culled, readText(folder / "shot.png")));
}

TEST_CASE_METHOD(Desk, "preview refuses wrong usage and bad input") {
  checkRefusal({"square.mlpk", "--size", "640"}, 2, "WIDTHxHEIGHT");
  checkRefusal({"square.mlpk", "--size", "0x480"}, 2, "WIDTHxHEIGHT");
  checkRefusal({"square.mlpk", "--view", "pretty"}, 2, "meshlets");
  checkRefusal({"square.mlpk", "--path", "task"}, 2, "--vk");
  checkRefusal({"square.mlpk", "-o", "square.mlpk"}, 2, ".png");
  checkRefusal({"absent.mlpk"}, 1, "absent.mlpk");
  const std::string pack = readText(folder / "square.mlpk");
  folder.write("cut.mlpk", pack.substr(0, pack.size() - 1));
  checkRefusal({"cut.mlpk"}, 1, "cut.mlpk");
  CHECK_FALSE(exists(folder / "cut.preview.png"));

  folder.write("crate.png", "a texture");
  folder.write("crate.mtl", "newmtl m\nmap_Kd ./crate.png\n");
  folder.write("crate.obj", "mtllib crate.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  checkRefusal({"crate.obj", "--size", "8x8", "-o", "crate.png"}, 2, "texture");
  CHECK(readText(folder / "crate.png") == "a texture");
}

TEST_CASE("meshbake links no library of Vulkan or of a display") {
  requireProgram("ldd");
  const std::string libraries = run({"ldd", meshbakePath()}).out;
  CHECK_THAT(libraries, ContainsSubstring("libc.so"));
  for (const char* name : {"libvulkan", "libglfw", "libimgui", "libX11", "libGL"}) {
    CHECK_THAT(libraries, !ContainsSubstring(name));
  }
}
