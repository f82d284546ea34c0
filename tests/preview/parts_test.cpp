// What the window lets an artist change: the parts that show, the pose and the error.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <numbers>

#include "preview/frame.hpp"
#include "preview/panel_state.hpp"
#include "preview/rasterizer.hpp"
#include "scenes.hpp"
#include "shapes/shapes.hpp"

using namespace meshbake;
using namespace meshbake::preview;
using namespace meshbake::test;

namespace {

std::string outlineOf(const PartTree& tree) {
  std::string text;
  for (const Part& part : tree.parts) {
    text += std::string(part.depth, '>') + part.name + (part.is_shown ? " " : "! ");
  }
  return text;
}

}  // namespace

TEST_CASE("The part tree has the nodes that draw, and keeps its choices over a new export") {
  Scene scene = squareScene();
  scene.materials = {{.name = "paint"}, {.name = "glass"}};
  scene.nodes = {{.name = "car"},
                 {.name = "road"},
                 {.name = "lamp", .parent = 0},
                 {.name = "do\nor", .parent = 0},
                 {.name = "ghost", .parent = 0, .hidden = true}};
  scene.instances = {{.node = 1},
                     {.node = 3},
                     {.material = 1, .node = 3, .primitive = 1},
                     {.node = 4},
                     {.name = "loose"}};
  PanelState state;
  describeModel(modelOf(scene), state);
  CHECK(outlineOf(state.tree) == "car >do\\x0aor >>paint >>glass road loose ");
  state.tree.isolate(1);
  CHECK(state.tree.hiddenInstances() == std::vector{0U, 4U});
  state.tree.show(3, false);
  CHECK(state.tree.hiddenInstances() == std::vector{0U, 2U, 4U});

  scene.instances.insert(scene.instances.begin(), {.node = 2});
  describeModel(modelOf(scene), state);
  CHECK(outlineOf(state.tree) == "car! >lamp >do\\x0aor >>paint >>glass! road! loose! ");
  CHECK(state.settings.hidden == std::vector{1U, 3U, 5U});
}

TEST_CASE("A hidden part is gone from far away too, where the assembly would stand for it") {
  Scene scene = sceneOf({torus(40, 20)});
  for (int i = 1; i < 36; ++i)
    scene.instances.push_back({.matrix = compose({{4.0 * (i % 6), 0, 4 * std::floor(i / 6.0)}})});
  const Model model = modelOf(scene, {.lod = true});
  REQUIRE(model.info().cell_count > 0);
  Settings settings = framing(model);
  settings.pixel_error = 4;
  const double all = coverage(rasterize(model, settings));
  for (uint32_t i = 1; i < 36; ++i) settings.hidden.push_back(i);
  const double one = coverage(rasterize(model, settings));
  CHECK((one > 0 && one < all / 10));
}

TEST_CASE("A forced error chooses one cut from any distance and at any scale") {
  const auto triangles = [](double scale, double error, double zoom) {
    Scene scene = sceneOf({torus(120, 60)});
    scene.instances[0].matrix = compose({.scale = {scale, scale, scale}});
    const Model model = modelOf(scene, {.lod = true});
    Settings settings = framing(model, {32, 32});
    settings.culling = kNoCulling;
    settings.camera.distance /= zoom;
    settings.forced_error = error;
    Tally drawn;
    rasterize(model, settings, &drawn);
    return drawn.triangles;
  };
  const uint64_t coarse = triangles(1, 0.02, 1);
  CHECK(triangles(1, 0, 0.01) == 14400);
  CHECK((coarse > 200 && coarse < 7200));
  CHECK(triangles(1, 0.02, 0.001) == coarse);
  CHECK(triangles(64, 64 * 0.02, 100) == coarse);
}

TEST_CASE("Morph targets apply at their rest weights and at a pose's") {
  Scene scene = squareScene();
  scene.meshes[0].morph_targets = {{"wide", 0.4F}};
  scene.meshes[0].attributes = {{MB_MORPH_POSITION, 0, {0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0}}};
  const Model model = modelOf(scene);
  Settings settings = headOn();
  CHECK(coverage(rasterize(model, settings)) == Catch::Approx(0.3));
  settings.pose.morph_weights = {-1};
  CHECK(coverage(rasterize(model, settings)) == 0.125);
}

TEST_CASE("A joint bends those below it about its own place, and the result is not culled") {
  Scene scene = squareScene();
  scene.meshes[0].attributes = {{MB_JOINTS, 0, Array<float>(16, 0)},
                                {MB_WEIGHTS, 0, {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0}}};
  // The square starts far to the right of the picture, and swings into it.
  scene.instances[0] = {.skin = 0, .matrix = compose({{20, 0, 0}})};
  const auto joint = [](uint32_t parent, double x) {
    return Joint{"", parent, compose({{20 - x, 0, 0}}), compose({{x, 0, 0}})};
  };
  scene.skins = {{.joints = {joint(1, 15), joint(MB_NONE, 10.5)}}};
  const Model model = modelOf(scene);
  Settings settings = headOn();
  CHECK(coverage(rasterize(model, settings)) == 0);
  settings.pose = {.bend = {0, 0, std::numbers::pi}, .joint = 1};
  const Image bent = rasterize(model, settings);
  CHECK(coverage(bent) == 0.25);
  CHECK(pixelAt(bent, 50, 50) != kBackground);
  CHECK(pixelAt(bent, 49, 50) == kBackground);
}
