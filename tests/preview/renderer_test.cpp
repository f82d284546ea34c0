#include "preview/vulkan/renderer.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "preview/benchmark.hpp"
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
      CAPTURE(nameOf(path));
      settings.path = path;
      CHECK(compare(plain, draw(settings)).changed < kEdgePixels / 10);
    }
  }
};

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

TEST_CASE_METHOD(Gpu, "Culling changes no pixel, and all paths agree, from outside and inside",
                 "[!mayfail]") {
  const Model model = modelOf(awkwardScene());
  const uint64_t triangles = instancedTriangles(model);
  renderer.setModel(model);
  Settings settings = framing(model);
  for (const TourStop& stop : cameraTour(model.box(), settings.size, 4)) {
    CAPTURE(stop.inside, stop.camera.yaw);
    settings.camera = stop.camera;
    settings.culling = {};
    checkAgreement(model, settings);
    for (const Path path : cullingPaths()) {
      CAPTURE(nameOf(path));
      settings.path = path;
      settings.culling = kNoCulling;
      const Image unculled = draw(settings);
      CHECK(stats.drawn.triangles == triangles);
      settings.culling = {};
      CHECK(compare(unculled, draw(settings)).mean == 0);
      CHECK(stats.drawn.triangles + stats.outside_frustum.triangles + stats.facing_away.triangles ==
            triangles);
      CHECK((stats.outside_frustum.meshlets > 0) == stop.inside);
      CHECK(stats.facing_away.meshlets > 0);
      CHECK((stats.single_triangles > 0) == usesMeshShaders(path));
    }
  }
}

TEST_CASE_METHOD(Gpu, "Each view and each shader variant agrees with the CPU", "[!mayfail]") {
  const Model model = modelOf(awkwardScene());
  const Abilities& abilities = device.adapter().abilities;
  renderer.setModel(model);
  Settings settings = framing(model);
  Image previous = rasterize(model, settings);
  for (size_t view = 1; view < kViewNames.size(); ++view) {
    CAPTURE(kViewNames[view]);
    settings.view = static_cast<View>(view);
    const Image expected = rasterize(model, settings);
    CHECK(compare(previous, expected).changed > 0.05);
    for (const Path path : {Path::kIndexed, device.adapter().bestPath()}) {
      settings.path = path;
      CHECK(compare(expected, draw(settings)).changed < kEdgePixels);
    }
    previous = expected;
  }

  settings.view = View::kShaded;
  settings.barycentric = abilities.barycentrics;
  if (abilities.barycentrics) checkAgreement(model, settings);
  settings.path = Path::kCluster;
  const Image fine = draw(settings);
  settings.coarse_shading = true;
  if (abilities.shading_rate) {
    const ImageDifference difference = compare(fine, draw(settings));
    CHECK((difference.mean > 0 && difference.changed < 0.05));
  } else {
    CHECK_THROWS_WITH(draw(settings), ContainsSubstring("VK_KHR_fragment_shading_rate"));
  }
}

TEST_CASE_METHOD(Gpu, "A frozen camera leaves out what it did not see", "[!mayfail]") {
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

TEST_CASE_METHOD(Gpu, "Every meshlet limit and kind of pack draws", "[!mayfail]") {
  // The flat-shaded torus fills a meshlet's vertices first, and the smooth one its triangles.
  Scene scene = sceneOf({torus(48, 24, true), flatShaded(torus(24, 12))});
  scene.instances[1].matrix[13] = 1;
  for (const BakeOptions& options : {
           BakeOptions{.max_vertices = 256, .max_triangles = 256, .lossless = true},
           {.max_vertices = 65, .max_triangles = 41, .compression = Compression::kNone},
           {.max_vertices = 3, .max_triangles = 1, .attributes = {"position"}},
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
  const double expected = coverage(rasterize(model, settings));
  for (const Path path : cullingPaths()) {
    CAPTURE(nameOf(path));
    settings.path = path;
    CHECK(std::abs(coverage(draw(settings)) / expected - 1) < 0.01);
    CHECK(stats.drawn.meshlets == kCopies);
  }
}

TEST_CASE_METHOD(Gpu, "LOD draws fewer triangles for nearly the same picture, on every path",
                 "[!mayfail]") {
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

TEST_CASE_METHOD(Gpu, "Pages are loaded on demand and within the budget", "[!mayfail]") {
  const Model model = modelOf(sceneOf({torus(600, 250)}), {.lod = true});
  const uint64_t all = model.totalSlots() * kSlotBytes;
  renderer.setModel(model);
  Settings settings = framing(model);
  settings.path = Path::kCluster;
  draw(settings);
  CHECK(stats.loaded_bytes < all / 4);

  // Moving about makes pages leave and come back, which must not show.
  settings.pixel_error = 0.01F;
  settings.memory_budget = all / 2;
  for (const TourStop& stop : cameraTour(model.box(), settings.size, 4)) {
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
