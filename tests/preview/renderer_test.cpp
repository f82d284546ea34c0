#include "preview/vulkan/renderer.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>
#include <thread>

#include "base/matrix.hpp"
#include "preview/benchmark.hpp"
#include "preview/frame.hpp"
#include "preview/rasterizer.hpp"
#include "scenes.hpp"
#include "shapes/shapes.hpp"

using namespace meshbake;
using namespace meshbake::preview;
using namespace meshbake::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// The share of pixels in which two rasterizers may differ, for their rules at edges.
constexpr double kEdgePixels = 0.004;

struct Gpu {
  Validation validation;
  Device device{validation.request()};
  Renderer renderer{device};
  FrameStats stats;

  Image draw(const Settings& settings) {
    stats = renderer.draw(settings);
    return renderer.read();
  }

  [[nodiscard]] std::vector<Path> cullingPaths() const {
    if (!device.adapter().abilities.mesh_shaders) return {Path::kCluster};
    return {Path::kTask, Path::kMesh, Path::kCluster};
  }

  /// Checks that each path, with all its culling, draws what plain draws and the CPU do.
  void checkAgreement(const Model& model, Settings settings) {
    settings.path = Path::kIndexed;
    const Image plain = draw(settings);
    CHECK(coverage(plain) > 0.01);
    CHECK(compare(plain, rasterize(model, settings)).changed < kEdgePixels);
    for (const Path path : cullingPaths()) {
      for (const bool computes : {false, true}) {
        CAPTURE(nameOf(path), computes);
        settings.path = path;
        settings.compute_rasterizer = computes;
        CHECK(compare(plain, draw(settings)).changed < kEdgePixels / 10);
      }
    }
  }

  /// Checks that culling changes no pixel, whatever the frame before was.
  void checkCulling(Settings settings) {
    const Image first = draw(settings);
    const Image second = draw(settings);
    const FrameStats steady = stats;
    settings.culling = kNoCulling;
    const Image unculled = draw(settings);
    CHECK(compare(unculled, first).mean == 0);
    CHECK(compare(unculled, second).mean == 0);
    stats = steady;
  }
};

/// The square, moved and scaled.
Instance squareAt(uint32_t material, glm::dvec3 place, double scale = 1) {
  return {.material = material,
          .matrix = {scale, 0, 0, 0, 0, scale, 0, 0, 0, 0, scale, 0, place.x, place.y, place.z, 1}};
}

/// A ring behind a wall, a card with holes and two panes, and two squares in the very same place.
Scene layeredScene() {
  Scene scene = squareScene();
  scene.meshes[0].attributes = {{MB_UV, 0, {0, 3, 3, 3, 3, 0, 0, 0}}};
  scene.meshes.push_back(torus(96, 48, true));
  const Image holes =
      imageOf(2, {{255, 200, 0, 255}, {0, 0, 0, 0}, {0, 0, 0, 0}, {0, 99, 255, 255}});
  scene.images.push_back({.embedded = true, .bytes = encodePng(holes)});
  const Texture texture = {.slot = "baseColor", .uri = "#0", .image = 0};
  scene.materials = {{},
                     {.base_color = {1, 0, 0, 1}},
                     {.alpha_mode = MB_ALPHA_MASK, .double_sided = true, .textures = {texture}},
                     {.base_color = {0, 1, 0, 0.4F}, .alpha_mode = MB_ALPHA_BLEND},
                     {.alpha_mode = MB_ALPHA_BLEND, .textures = {texture}}};
  scene.instances = {{.mesh = 1},
                     squareAt(0, {-1.2, 0, 1.8}),
                     squareAt(1, {-1.2, 0, 1.8}),
                     squareAt(2, {1, 0, 1.8}),
                     squareAt(3, {0, 0, 2.2}, 0.7),
                     squareAt(4, {0.5, 0.3, 2.4}, 0.5)};
  return scene;
}

}  // namespace

TEST_CASE_METHOD(Gpu, "A model that is all hidden is an empty picture") {
  Scene scene = squareScene();
  scene.nodes = {{.hidden = true}};
  scene.instances[0].node = 0;
  const Model model = modelOf(scene);
  renderer.setModel(model);
  Settings settings = framing(model);
  CHECK(coverage(rasterize(model, settings)) == 0);
  for (const Path path : cullingPaths()) {
    settings.path = path;
    CHECK(coverage(draw(settings)) == 0);
  }
}

TEST_CASE_METHOD(Gpu, "Culling changes no pixel, and all paths agree, from outside and inside") {
  const Model model = modelOf(awkwardScene());
  const uint64_t triangles = instancedTriangles(model);
  renderer.setModel(model);
  Settings settings = framing(model);
  const auto tour = cameraTour(model.box(), settings.size, 2);
  for (const TourStop& stop : tour) {
    CAPTURE(stop.inside, stop.camera.yaw);
    settings.camera = stop.camera;
    checkAgreement(model, settings);
  }
  // The first frame of each path has no history, and those of the other stops follow a jump.
  for (const Path path : cullingPaths()) {
    renderer.setModel(model);
    for (const TourStop& stop : tour) {
      settings.compute_rasterizer = !settings.compute_rasterizer;
      CAPTURE(nameOf(path), stop.inside, settings.compute_rasterizer);
      settings.path = path;
      settings.camera = stop.camera;
      checkCulling(settings);
      CHECK(stats.drawn.triangles + stats.outside_frustum.triangles + stats.facing_away.triangles +
                stats.occluded.triangles ==
            triangles);
      CHECK((stats.outside_frustum.meshlets > 0) == stop.inside);
      CHECK(stats.facing_away.meshlets > 0);
      CHECK((stats.single_triangles > 0) == (usesMeshShaders(path) || settings.compute_rasterizer));
    }
  }
}

TEST_CASE_METHOD(Gpu, "A wall hides meshlets, but holes and glass do not, and ties fall one way") {
  for (const bool lod : {false, true}) {
    const Model model = modelOf(layeredScene(), {.lod = lod});
    renderer.setModel(model);
    Settings settings = framing(model);
    settings.pixel_error = 0.1F;
    for (const Path path : cullingPaths()) {
      settings.path = path;
      settings.compute_rasterizer = path == Path::kMesh;
      for (const double yaw : {3.0, 0.0, 0.4}) {
        CAPTURE(lod, nameOf(path), yaw);
        settings.camera = {.yaw = yaw, .pitch = 0.1, .distance = 7};
        checkCulling(settings);
        if (yaw == 0) CHECK(stats.occluded.triangles > stats.drawn.triangles / 4);
      }
    }
    checkAgreement(model, settings);
  }
}

TEST_CASE_METHOD(Gpu, "More layers of glass than the queue of fragments takes blend all the same") {
  Scene scene = squareScene();
  scene.materials = {{.base_color = {1, 0.2F, 0, 0.03F}, .alpha_mode = MB_ALPHA_BLEND}};
  scene.instances.clear();
  for (int i = 0; i < 24; ++i) scene.instances.push_back(squareAt(0, {0, 0, -0.01 * i}, 3));
  const Model model = modelOf(scene);
  renderer.setModel(model);
  const Settings settings = headOn();
  const Image expected = rasterize(model, settings);
  CHECK(pixelAt(expected, 50, 50)[0] > 100);
  CHECK(compare(expected, draw(settings)).mean < 1);
}

TEST_CASE_METHOD(Gpu,
                 "The two rasterizers cover each pixel of a surface once, where they meet too") {
  Mesh ground = terrain(120);
  for (size_t i = 1; i < ground.positions.size(); i += 3) ground.positions[i] = 0;
  const Model model = modelOf(sceneOf({ground}));
  renderer.setModel(model);
  // The nearest meshlets are too large for the compute rasterizer, and some pass the eye.
  Settings settings = {.size = {640, 200},
                       .camera = {.target = model.box().center(), .pitch = 0.55, .distance = 0.06},
                       .view = View::kOverdraw};
  for (const Path path : cullingPaths()) {
    settings.path = path;
    const Image image = draw(settings);
    CHECK(coverage(image) == 1);
    CHECK(std::set(image.pixels.begin(), image.pixels.end()).size() == 1);
  }
  // The cluster path came last, and there only the compute rasterizer culls single triangles.
  CHECK(stats.single_triangles > 0);
}

TEST_CASE_METHOD(Gpu, "Each view agrees with the CPU, and coarse shading nearly does") {
  const Model model = modelOf(awkwardScene(), {.lod = true});
  renderer.setModel(model);
  Settings settings = framing(model);
  Image previous = rasterize(model, settings);
  for (size_t view = 1; view < kViewNames.size(); ++view) {
    CAPTURE(kViewNames[view]);
    settings.view = static_cast<View>(view);
    const Image expected = rasterize(model, settings);
    CHECK(compare(previous, expected).changed > 0.03);
    for (const Path path : {Path::kIndexed, device.adapter().bestPath()}) {
      settings.path = path;
      CHECK(compare(expected, draw(settings)).changed < kEdgePixels);
    }
    previous = expected;
  }

  settings.view = View::kShaded;
  const Image fine = draw(settings);
  settings.coarse_shading = true;
  const ImageDifference difference = compare(fine, draw(settings));
  CHECK((difference.mean > 0 && difference.changed < 0.05));
}

TEST_CASE_METHOD(Gpu, "A pose, hidden parts and a forced error agree with the CPU") {
  Scene scene = sceneOf({torus(64, 32, true), torus(32, 16)});
  Mesh& ring = scene.meshes[0];
  Attribute lift(MB_MORPH_POSITION), joints(MB_JOINTS), weights(MB_WEIGHTS);
  for (size_t i = 0; i < ring.vertexCount(); ++i) {
    const float share = std::clamp(ring.positions[3 * i] + 0.5F, 0.0F, 1.0F);
    lift.values.insert(lift.values.end(), {0, ring.positions[3 * i + 2], 0});
    joints.values.insert(joints.values.end(), {0, 1, 0, 0});
    weights.values.insert(weights.values.end(), {1 - share, share, 0, 0});
  }
  ring.attributes.insert(ring.attributes.end(), {joints, weights, lift});
  ring.morph_targets = {{"lift", 0}};
  scene.skins = {{.joints = {{.name = "root"}, {.name = "tip", .parent = 0}}}};
  scene.instances[0].skin = 0;
  scene.instances[1].matrix[13] = -1;
  const Model model = modelOf(scene, {.lod = true});
  renderer.setModel(model);
  Settings settings = framing(model);
  settings.path = device.adapter().bestPath();
  Image previous = draw(settings);
  const auto check_change = [&] {
    checkCulling(settings);
    const Image image = draw(settings);
    CHECK(compare(image, rasterize(model, settings)).changed < kEdgePixels);
    CHECK(compare(image, std::exchange(previous, image)).changed > 0.01);
  };
  settings.pose.bend.z = 1.5F;
  check_change();
  settings.pose.morph_weights = {0.7F};
  check_change();
  checkAgreement(model, settings);
  settings.forced_error = 0.5;
  check_change();
  settings.hidden = {1};
  check_change();
}

TEST_CASE_METHOD(Gpu, "A model far from the origin, or at the far end of a field, holds still") {
  Scene scene = sceneOf({torus(48, 24, true)});
  const Model at_home = modelOf(scene);
  renderer.setModel(at_home);
  Settings settings = framing(at_home);
  settings.path = device.adapter().bestPath();
  settings.camera = {.pitch = 1.5, .distance = 2};  // No other copy is in view.
  const Image expected = draw(settings);
  CHECK(coverage(expected) > 0.1);

  // Its names take more than 34 bits, so its depths are cut short as well.
  scene.instances[0].matrix[12] = 123'456'789.123;
  const Model far_off = modelOf(scene, {.max_vertices = 4, .max_triangles = 256}, 1 << 16 | 1);
  renderer.setModel(far_off);
  const glm::dmat4 matrix = far_off.placement(far_off.copies() - 1).matrix();
  settings.camera.target = matrix[3];
  for (int frame = 0; frame < 2; ++frame) {
    renderer.draw(settings, Counting::kOff);  // Counting would test the meshlets of every copy.
    CHECK(compare(expected, renderer.read()).changed < kEdgePixels / 10);
  }
}

TEST_CASE_METHOD(Gpu, "A frozen camera leaves out what it did not see") {
  const Model model = modelOf(awkwardScene());
  renderer.setModel(model);
  Settings settings = framing(model);
  settings.path = Path::kCluster;
  const double whole = coverage(draw(settings));
  settings.frozen = settings.camera;
  settings.frozen->distance /= 8;
  const Image culled = draw(settings);
  CHECK(coverage(culled) < 0.8 * whole);
  CHECK(compare(culled, rasterize(model, settings)).changed < kEdgePixels);
}

TEST_CASE_METHOD(Gpu, "Every meshlet limit and kind of pack draws") {
  // The flat-shaded torus fills a meshlet's vertices first, and the smooth one its triangles.
  Scene scene = sceneOf({torus(48, 24, true), flatShaded(torus(24, 12))});
  scene.instances[1].matrix[13] = 1;
  for (const BakeOptions& options : {
           BakeOptions{.max_vertices = 256, .max_triangles = 256, .lossless = true},
           {.max_vertices = 65, .max_triangles = 41, .compression = Compression::kNone},
           {.max_vertices = 3, .max_triangles = 1, .attributes = {"position"}},
           {.compression = Compression::kPacked},
       }) {
    CAPTURE(options.max_vertices, options.max_triangles);
    const Model model = modelOf(scene, options);
    renderer.setModel(model);
    checkAgreement(model, framing(model));
  }
}

TEST_CASE_METHOD(Gpu, "A scene with more workgroups than one dispatch takes draws whole",
                 "[unsanitized]") {
  constexpr uint32_t kCopies = 66'000;
  Scene scene = squareScene();
  scene.instances[0].matrix = {1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1};
  const Model model = modelOf(scene, {}, kCopies);
  renderer.setModel(model);
  Settings settings = framing(model);
  settings.culling.occlusion = false;  // It would drop the squares that lie between pixels.
  const double expected = coverage(rasterize(model, settings));
  for (const Path path : cullingPaths()) {
    CAPTURE(nameOf(path));
    settings.path = path;
    settings.compute_rasterizer = false;
    CHECK(std::abs(coverage(draw(settings)) / expected - 1) < 0.01);
    CHECK(stats.drawn.meshlets == kCopies);
  }
  settings.compute_rasterizer = true;
  CHECK(std::abs(coverage(draw(settings)) / expected - 1) < 0.01);
}

TEST_CASE_METHOD(Gpu, "LOD draws fewer triangles for nearly the same picture, on every path") {
  const Model model = modelOf(awkwardScene(), {.lod = true});
  renderer.setModel(model);
  Settings settings = framing(model);
  settings.path = device.adapter().bestPath();
  settings.culling = kNoCulling;
  settings.pixel_error = 0;
  const Image full = draw(settings);
  const uint64_t source = stats.drawn.triangles;
  CHECK(source == instancedTriangles(model));
  settings.pixel_error = 1;
  CHECK(compare(full, draw(settings)).changed < 0.06);
  CHECK(stats.drawn.triangles < 0.75 * source);

  settings.culling = {};
  settings.view = View::kLevel;
  for (const TourStop& stop : cameraTour(model.box(), settings.size, 2)) {
    settings.camera = stop.camera;
    settings.pixel_error *= 1.5F;
    checkAgreement(model, settings);
  }
}

TEST_CASE_METHOD(Gpu, "The GPU's walk finds the CPU's cut, through the assembly too") {
  const Model model = modelOf(awkwardScene(), {.lod = true}, 9);
  REQUIRE(model.info().assembly_instance_count > 0);
  renderer.setModel(model);
  Settings settings = framing(model);
  settings.path = device.adapter().bestPath();
  settings.culling.occlusion = false;
  settings.view = View::kMeshlets;
  std::set<uint64_t> counts;
  for (const float error : {0.3F, 2.0F, 8.0F, 60.0F}) {
    settings.pixel_error = error;
    Tally expected;
    CHECK(compare(rasterize(model, settings, &expected), draw(settings)).changed < kEdgePixels);
    CHECK(stats.drawn.triangles == expected.triangles);
    counts.insert(stats.drawn.meshlets);
  }
  CHECK(counts.size() == 4);
  CHECK(*counts.begin() < model.shownInstances());
}

TEST_CASE_METHOD(Gpu, "Pages are loaded on demand and within the budget") {
  const Model model = modelOf(sceneOf({torus(600, 250)}), {.lod = true, .page_size = 32 << 10});
  renderer.setModel(model);
  Settings settings = framing(model);
  settings.path = device.adapter().bestPath();
  const Image whole = draw(settings);
  const uint64_t all = stats.page_bytes;
  CHECK(stats.loaded_bytes < all / 4);

  // Without waiting, a coarser ring stands in until the same picture is there.
  renderer.setModel(model);
  settings.pixel_error = 0.2F;
  const FrameStats early = renderer.draw(settings, Counting::kOn, Waiting::kNever);
  CHECK(early.missing_pages > 0);
  CHECK(std::abs(coverage(renderer.read()) / coverage(whole) - 1) < 0.1);
  while (renderer.draw(settings, Counting::kOff, Waiting::kNever).missing_pages > 0) {
    std::this_thread::yield();
  }
  const Image streamed = renderer.read();
  CHECK(compare(streamed, draw(settings)).mean == 0);
  CHECK(stats.drawn.triangles > early.drawn.triangles);

  // Moving about makes pages leave and come back, which must not show.
  settings.pixel_error = 0.01F;
  settings.memory_budget = all / 2;
  for (const TourStop& stop : cameraTour(model.box(), settings.size, 4)) {
    settings.path = stop.inside ? Path::kCluster : settings.path;
    settings.camera = stop.camera;
    settings.camera.target = stop.camera.axes()[0] * (stop.inside ? 1.0 : 0.0);
    settings.camera.distance = stop.inside ? 1 : stop.camera.distance;
    const Image image = draw(settings);
    CHECK(stats.loaded_bytes <= settings.memory_budget);
    CHECK((stop.inside || stats.pixel_error > settings.pixel_error));
    Settings unlimited = settings;
    unlimited.pixel_error = stats.pixel_error;
    CHECK(coverage(image) > 0.1);
    CHECK(compare(image, rasterize(model, unlimited)).changed < kEdgePixels);
  }

  settings.memory_budget = 100;
  CHECK_THROWS_WITH(draw(settings), ContainsSubstring("Settings::memory_budget is 100"));
}

TEST_CASE("A device without mesh shaders gets cluster draws, and says what it lacks") {
  Adapter adapter{.name = "Old GPU"};
  adapter.limits.maxFramebufferWidth = adapter.limits.maxFramebufferHeight = 4096;
  adapter.limits.maxImageDimension2D = 4096;
  CHECK(adapter.bestPath() == Path::kCluster);
  CHECK_NOTHROW(checkSupport(adapter, {.path = Path::kCluster}));
  CHECK_THROWS_WITH(checkSupport(adapter, {.path = Path::kTask}),
                    ContainsSubstring("Old GPU lacks task and mesh shaders"));
  CHECK_THROWS_WITH(checkSupport(adapter, {.size = {4097, 1}, .path = Path::kCluster}),
                    ContainsSubstring("4096"));
}
