#include "preview/rasterizer.hpp"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numbers>

#include "meshbake/error.hpp"
#include "meshbake/threads.hpp"
#include "preview/frame.hpp"
#include "preview/picture.hpp"
#include "preview/thumbnail.hpp"
#include "scenes.hpp"
#include "shapes/shapes.hpp"

using namespace meshbake;
using namespace meshbake::preview;
using namespace meshbake::test;
using Catch::Approx;

TEST_CASE("A square covers the pixels that perspective gives it, upright") {
  Scene scene = squareScene();
  scene.instances[0].matrix[12] = 1;
  scene.instances[0].matrix[13] = 0.6;
  const Image image = rasterize(modelOf(scene), headOn());
  CHECK(coverage(image) == 0.25);
  CHECK(pixelAt(image, 50, 10) != kBackground);
  CHECK(pixelAt(image, 99, 59) != kBackground);
}

TEST_CASE("What is below a hidden node is not drawn") {
  Scene scene = squareScene();
  scene.nodes = {{.hidden = true}, {.parent = 0}};
  scene.instances.insert(scene.instances.begin(), {"", 0, 0, MB_NONE, compose({{1, 0, 0}}), 1});
  CHECK(coverage(rasterize(modelOf(scene), headOn())) == 0.25);
  scene.nodes[0].hidden = false;
  CHECK(coverage(rasterize(modelOf(scene), headOn())) == 0.375);
}

TEST_CASE("A back face shows only if it is double-sided, and mirroring keeps the front") {
  Scene scene = squareScene();
  const bool is_mirrored = GENERATE(false, true);
  const bool is_double_sided = GENERATE(false, true);
  scene.instances[0].matrix[0] = is_mirrored ? -1 : 1;
  scene.materials[0].double_sided = is_double_sided;
  const Model model = modelOf(scene);
  Settings settings = headOn();
  CHECK(coverage(rasterize(model, settings)) == 0.25);
  settings.camera.yaw = std::numbers::pi;
  CHECK(coverage(rasterize(model, settings)) == (is_double_sided ? 0.25 : 0));
}

TEST_CASE("A floor that passes under the eye reaches the horizon") {
  Scene scene = squareScene();
  scene.instances[0].matrix = {1e4, 0, 0, 0, 0, 0, -1e4, 0, 0, 1e4, 0, 0, 0, -1, 0, 1};
  CHECK(coverage(rasterize(modelOf(scene), headOn())) == 0.5);
}

TEST_CASE("The normals view shows world normals, whether stored or found from the faces") {
  Scene scene = squareScene();
  if (GENERATE(false, true)) {
    scene.meshes[0].attributes = {{MB_NORMAL, 0, {0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1}}};
  }
  // The square lies across (0, 0.6, 0.8), though its own Z axis goes elsewhere.
  const double mirror = GENERATE(1, -1);
  scene.instances[0].matrix = {3 * mirror, 0, 0, 0, 0, 0.8, -0.6, 0, 1, 0, 2, 0, 0, 0, 0, 1};
  const Model model = modelOf(scene);
  Settings settings = framing(model);
  settings.view = View::kNormals;
  const Pixel pixel = pixelAt(rasterize(model, settings), 120, 78);
  CHECK(pixel[0] == Approx(127.5).margin(1));
  CHECK(pixel[1] == Approx(204).margin(1));
  CHECK(pixel[2] == Approx(229.5).margin(1));
}

TEST_CASE("Every kind of pack gives the same picture, anywhere and on any number of threads") {
  Scene scene = awkwardScene();
  const Model compact = modelOf(scene);
  const Model lossless = modelOf(scene, {.lossless = true});
  const Model mappable = modelOf(scene, {.compression = Compression::kNone});
  Settings settings = framing(compact);
  for (const View view : {View::kUv, View::kNormals, View::kShaded}) {
    settings.view = view;
    const Image expected = rasterize(compact, settings);
    CHECK(coverage(expected) > 0.15);
    CHECK(compare(expected, rasterize(lossless, settings)).changed < 0.003);
    const ThreadLimit limit(1);
    CHECK(compare(expected, rasterize(mappable, settings)).mean == 0);
  }
  for (Instance& instance : scene.instances) instance.matrix[12] += 6.4e6;
  const Model far = modelOf(scene);
  CHECK(compare(rasterize(compact, settings), rasterize(far, framing(far))).changed < 0.001);
}

TEST_CASE("An oversampled picture has smooth edges, and is the same inside") {
  Scene scene = squareScene();
  scene.materials[0].unlit = true;
  scene.instances[0].matrix[12] = 0.02;  // Half a pixel.
  const Image image = rasterize(modelOf(scene), oversampled(headOn()));
  REQUIRE(image.size == headOn().size);
  CHECK(pixelAt(image, 24, 50) == kBackground);
  CHECK(pixelAt(image, 25, 50) == pixelOf((shading::kBackgroundColor + 1.0F) / 2.0F));
  CHECK(pixelAt(image, 26, 50) == Pixel{255, 255, 255, 255});
}

TEST_CASE("The overdraw view counts each layer once, hidden or not, and along shared edges") {
  Scene scene = squareScene();
  for (const double z : {-1e-3, -2e-3, -3e-3}) {
    scene.instances.push_back({.matrix = compose({{1, 0, z}})});
  }
  Settings settings = headOn();
  settings.view = View::kOverdraw;
  const Image image = rasterize(modelOf(scene), settings);
  for (uint32_t x = 25; x < 50; ++x)
    CHECK(pixelAt(image, x, 99 - x) == pixelOf(shading::heatColor(0)));
  CHECK(pixelAt(image, 60, 50) == pixelOf(shading::heatColor(0.5F)));
}

TEST_CASE("Clay has no material, and the wireframe adds the triangles' edges to it") {
  Scene scene = squareScene();
  Settings settings = headOn();
  settings.view = View::kClay;
  const Image clay = rasterize(modelOf(scene), settings);
  scene.materials[0] = {.base_color = {1, 0, 0, 0}, .metallic = 1, .alpha_mode = MB_ALPHA_MASK};
  CHECK(compare(clay, rasterize(modelOf(scene), settings)).mean == 0);
  settings.view = View::kWireframe;
  const Image wires = rasterize(modelOf(scene), settings);
  CHECK(pixelAt(wires, 40, 40) == pixelAt(clay, 40, 40));
  CHECK(levelsApart(pixelAt(wires, 40, 59), pixelAt(clay, 40, 59)) > 80);
  CHECK(levelsApart(pixelAt(wires, 25, 40), pixelAt(clay, 25, 40)) > kVisibleLevels);
}

TEST_CASE("The error view is grey at full detail, and warms as the error grows") {
  const Model model = modelOf(sceneOf({torus(200, 100, true)}), {.lod = true});
  const auto warmth = [&](float pixel_error) {
    Settings settings = framing(model);
    settings.view = View::kError;
    settings.pixel_error = pixel_error;
    const Image image = rasterize(model, settings);
    double sum = 0;
    for (const Pixel pixel : image.pixels) sum += pixel == kBackground ? 0 : pixel[0] - pixel[2];
    return sum / (coverage(image) * image.pixels.size());
  };
  CHECK(std::abs(warmth(0)) < 10);
  CHECK(warmth(0.4F) < -50);
  CHECK(warmth(8) > 50);
}

TEST_CASE("Picking finds the nearest meshlet at a pixel") {
  Scene scene = squareScene();
  scene.instances = {{.name = "far"}, {.name = "near"}};
  scene.instances[1].matrix[12] = scene.instances[1].matrix[14] = 1;
  const Model model = modelOf(scene);
  const auto name_at = [&](uint32_t x) -> std::string {
    const auto picked = pick(model, headOn(), x, 50);
    return picked ? picked->placement.instance->name : "nothing";
  };
  CHECK(name_at(10) == "nothing");
  CHECK(name_at(40) == "far");
  CHECK(name_at(60) == "near");
  CHECK(pick(model, headOn(), 60, 50)->triangles == 2);
}

TEST_CASE("A thumbnail is a PNG of the whole model") {
  Array<uint8_t> pack = bake(awkwardScene()).pack;
  const Array<uint8_t> bytes = thumbnailPng(PackFile(pack), 96, 64);
  const Image image = decodeImage(bytes);
  CHECK(image.size == Size{96, 64});
  CHECK(coverage(image) > 0.15);
  for (uint32_t x = 0; x < 96; ++x) CHECK(pixelAt(image, x, 0) == kBackground);

  pack.back() ^= 1;
  CHECK_THROWS_AS(thumbnailPng(PackFile(pack), 96, 64), Error);
}
