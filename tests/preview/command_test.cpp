#include <fmt/ranges.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/files.hpp"
#include "import/gltf/uri.hpp"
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
  requireLinux("hiding the driver");
  environment.emplace_back("VK_DRIVER_FILES=none.json");
  CHECK(preview({sourcePath("data/sample.glb"), "--size", "64x48"}).exit_code == 0);
  const std::string picture = readText(folder / "sample.preview.png");
  CHECK_THAT(picture, StartsWith("\x89PNG"));
  checkRefusal({"--vk", "square.mlpk", "-o", "sample.preview.png"}, 4, "no Vulkan driver");
  CHECK(readText(folder / "sample.preview.png") == picture);
}

TEST_CASE_METHOD(Desk, "preview --vk writes a picture and times the paths with no display") {
  requireLinux("the validation layers");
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

TEST_CASE_METHOD(Desk, "preview --vk states the error that a memory budget has raised") {
  const RunResult result =
      preview({"--vk", sourcePath("data/sample.glb"), "--lod", "--page-size", "16KiB", "--size",
               "64x48", "--pixel-error", "0", "--memory-budget", "200kB", "-o", "shot.png"});
  REQUIRE_THAT(result.err, ContainsSubstring("raised to "));
  std::string_view rest = std::string_view(result.err).substr(result.err.find("raised to ") + 10);
  CHECK_THAT(result.out, ContainsSubstring(fmt::format("pixel error of {};", takeLine(rest))));
}

TEST_CASE_METHOD(Desk, "Culling keeps the picture with subgroups of another size") {
  requireLinux("setting up lavapipe");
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

TEST_CASE_METHOD(Desk, "preview says what it drew, and how far that is from the source") {
  CHECK(preview({"square.mlpk", "--size", "8x8"}).out ==
        "Drew 2 triangles in 1 meshlet, at a pixel error of 1; the whole model has 2 triangles.\n");
  CHECK(preview({"square.mlpk", "--size", "8x8", "--yaw", "180", "-q"}).out.empty());

  const auto changed = [&](const char* step) {
    const RunResult result = preview({sourcePath("data/sample.glb"), "--size", "160x120", "--view",
                                      "difference", "--position-step", step});
    REQUIRE_THAT(result.out, ContainsSubstring("differ from the source"));
    const preview::Image image = preview::decodeImage(readFile(folder / "sample.preview.png"));
    return std::ranges::count_if(image.pixels, [](preview::Pixel it) { return it[0] > it[2]; });
  };
  CHECK(changed("0.00002") < 10);
  CHECK(changed("0.1") > 200);
  CHECK_THAT(preview({"square.mlpk", "--size", "8x8", "--view", "difference"}).out,
             ContainsSubstring("differ from the pack's full detail by 0.00"));
}

namespace {

/// In `art`, a triangle that glows with the image that it names.
struct Easel : Desk {
  static constexpr preview::Pixel kGreen = {0, 200, 0, 255};
  const Array<uint8_t> png = encodePng(imageOf(1, {kGreen}));

  [[nodiscard]] std::string dataUri() const {
    return fmt::format("data:image/png,%{:02x}", fmt::join(png, "%"));
  }

  void paint(const std::string& uri) {
    const std::array<float, 15> numbers = {-1, -1, 0, 1, -1, 0, 0, 1, 0};
    folder.write("art/a.bin", {reinterpret_cast<const char*>(numbers.data()), sizeof numbers});
    folder.write("art/a.gltf",
                 R"({"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],"nodes":[{"mesh":0}],
      "meshes":[{"primitives":[{"attributes":{"POSITION":0,"TEXCOORD_0":1},"material":0}]}],
      "materials":[{"pbrMetallicRoughness":{"baseColorTexture":{"index":0}},
                    "extensions":{"KHR_materials_unlit":{}}}],
      "accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3"},
                   {"bufferView":0,"byteOffset":36,"componentType":5126,"count":3,"type":"VEC2"}],
      "bufferViews":[{"buffer":0,"byteLength":60}],"buffers":[{"uri":"a.bin","byteLength":60}],
      "textures":[{"source":0}],"images":[{"uri":")" +
                     uri + R"("}]})");
  }

  void run(const std::vector<std::string>& words) {
    REQUIRE(runMeshbake(words, {folder.path()}).exit_code == 0);
  }

  /// What it printed if the image is not drawn, or else "green".
  std::string seen(std::vector<std::string> words) {
    words.insert(words.end(), {"--size", "16x16", "-o", "seen.png"});
    const RunResult result = preview(words);
    REQUIRE(result.exit_code == 0);
    const preview::Pixel pixel = pixelAt(preview::decodeImage(readFile(folder / "seen.png")), 8, 8);
    if (pixel == kGreen) return "green";
    CHECK((pixel[0] == pixel[1] && pixel[1] == pixel[2]));
    return result.err;
  }
};

}  // namespace

TEST_CASE_METHOD(Easel, "A pack finds its images beside it, in its model, or in --source") {
  folder.write("art/maps/green.png", asText(png));
  paint(GENERATE_REF(std::string("maps/green.png"), dataUri()));
  CHECK(seen({"art/a.gltf"}) == "green");
  run({"bake", "art/a.gltf", "-o", "art/a.mlpk"});
  CHECK(seen({"art/a.mlpk"}) == "green");
  run({"bake", "art/a.gltf", "-o", "a.mlpk"});
  CHECK_THAT(seen({"a.mlpk"}),
             ContainsSubstring("is drawn neutral") && ContainsSubstring("--source"));
  CHECK(seen({"a.mlpk", "--source", "art/a.gltf"}) == "green");
  run({"bake", "art/a.gltf", "-o", "a.mlpk", "--images"});
  CHECK(seen({"a.mlpk"}) == "green");
}

TEST_CASE_METHOD(Easel, "Images obey the root") {
  requireLinux("symbolic links");
  folder.write("green.png", asText(png));
  folder.write("art/none", "");
  std::filesystem::create_symlink("../green.png", folder / "art/link.png");
  const std::string uri = GENERATE("../green.png", "link.png");
  paint(uri);
  run({"bake", "art/a.gltf", "-o", "art/b.mlpk"});
  for (const char* input : {"art/a.gltf", "art/b.mlpk"}) {
    CHECK(seen({input}) == "green");
    CHECK_THAT(seen({input, "--root", "art"}),
               ContainsSubstring(uri + " is drawn neutral: it is not a file under the root"));
  }
}

TEST_CASE_METHOD(Easel, "A thumbnail has its images, from the cache and after a merge too") {
  paint(dataUri());
  const auto thumbnail = [&](std::vector<std::string> words) {
    words.insert(words.end(), {"--html", "page.html"});
    run(words);
    const std::string page = readText(folder / "page.html");
    const size_t begin = page.find("data:image/png");
    REQUIRE(begin != std::string::npos);
    return import::gltf::decodeDataUri(page.substr(begin, page.find('"', begin) - begin));
  };
  const Array<uint8_t> baked =
      thumbnail({"bake", "art/a.gltf", "--cache", "cache", "--report", "r.json"});
  CHECK(std::ranges::count(preview::decodeImage(baked).pixels, kGreen) > 500);
  CHECK(thumbnail({"bake", "art/a.gltf", "--cache", "cache", "-o", "again.mlpk"}) == baked);
  CHECK(thumbnail({"merge", "r.json"}) == baked);
}

TEST_CASE("meshbake links no library of Vulkan, of a display or of images") {
  requireProgram("ldd");
  const std::string libraries = run({"ldd", meshbakePath()}).out;
  CHECK_THAT(libraries, ContainsSubstring("libc.so"));
  for (const char* name :
       {"libvulkan", "libglfw", "libimgui", "libX11", "libGL", "libpng", "jpeg", "libwebp"}) {
    CHECK_THAT(libraries, !ContainsSubstring(name));
  }
}
