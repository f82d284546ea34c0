#include "meshbake/bake.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "meshbake/error.hpp"
#include "meshbake/threads.hpp"
#include "meshbake/verify.hpp"
#include "shapes/shapes.hpp"
#include "support/triangles.hpp"

namespace meshbake::test {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("A lossless bake gives back every triangle of every kind of surface") {
  const std::array meshes = {
      torus(30, 20), torus(40, 30, true),     flatShaded(torus(20, 15)), leaves(300, 0.1F),
      fan(700),      shuffled(terrain(20), 1)};
  BakeOptions options;
  options.lossless = true;
  options.strategy = GENERATE(Strategy::kGrow, Strategy::kScan, Strategy::kSpatial);
  options.lod = GENERATE(false, true);
  options.keep_order = GENERATE(false, true);
  for (const Mesh& mesh : meshes) {
    CAPTURE(mesh.name, mesh.triangleCount(), options.strategy, options.lod, options.keep_order);
    CHECK((sorted(Baked(sceneOf({mesh}), options).triangles()) == sorted(trianglesOf(mesh))));
  }
}

TEST_CASE("A chunk with more vertices than a page holds is split") {
  const Mesh soup = flatShaded(torus(150, 80));
  BakeOptions options;
  options.lossless = true;
  const Baked baked(sceneOf({soup}), options);
  CHECK(baked.file.info().page_count == 2);
  CHECK((sorted(baked.triangles()) == sorted(trianglesOf(soup))));
}

TEST_CASE("A segment's box holds a vertex just past a round number") {
  Mesh mesh = terrain(92);
  Mesh other = mesh;
  for (size_t i = 0; i < mesh.positions.size(); i += 3) {
    mesh.positions[i] = mesh.positions[i] == 1 ? 6e-17F : 8 * mesh.positions[i] - 8;
    other.positions[i] = 4 * other.positions[i] + 4;
  }
  append(mesh, other);
  BakeOptions options;
  options.lossless = options.keep_order = true;
  options.strategy = Strategy::kScan;
  CHECK(Baked(sceneOf({mesh}), options).file.info().segments[0].box_max.x >= 6e-17F);
}

TEST_CASE("Scanning with the order kept gives the source's triangles in the source's order") {
  const Mesh mesh = GENERATE(torus(160, 110), shuffled(torus(20, 20, true), 2));
  BakeOptions options;
  options.lossless = options.keep_order = true;
  options.strategy = Strategy::kScan;
  CHECK((Baked(sceneOf({mesh}), options).triangles() == trianglesOf(mesh)));
}

TEST_CASE("The bytes are the same on any threads", "[threads]") {
  const Scene scene = sceneOf({shuffled(torus(160, 110, true), 3), leaves(500, 0.05F)});
  BakeOptions options;
  options.lod = GENERATE(false, true);
  const Array<uint8_t> parallel = bake(scene, options).pack;
  const ThreadLimit one(1);
  CHECK((bake(scene, options).pack == parallel));
}

TEST_CASE("The bytes are the same with every instruction set") {
  const Scene scene = sceneOf({torus(60, 40, true), flatShaded(torus(30, 20)), leaves(500, 0.05F)});
  const Array<uint8_t> best = bake(scene).pack;
  for (int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    const Array<uint8_t> other = bake(scene).pack;
    hwy::SetSupportedTargetsForTest(0);
    CAPTURE(hwy::TargetName(left & -left));
    CHECK((other == best));
  }
}

TEST_CASE("Triangles with coincident corners are dropped and counted, and empty meshes left out") {
  const Mesh collapsed = {"collapsed", {0, 0, 0, 1, 0, 0, -0.0F, 0, 0}, {0, 1, 2, 1, 1, 0}, {}, {}};
  Mesh mixed = terrain(2);
  append(mixed, collapsed);
  BakeOptions options;
  options.lossless = GENERATE(false, true);
  BakeResult result = bake(sceneOf({collapsed, mixed}), options);
  CHECK(result.dropped_triangles == 4);
  const PackFile file(std::move(result.pack));
  CHECK(file.info().mesh_count == 1);
  CHECK(file.info().instance_count == 1);
  CHECK(file.info().counts.triangles == 8);
  CHECK_THROWS_WITH(bake(sceneOf({collapsed})), ContainsSubstring("no triangles"));
}

TEST_CASE("A part that is collapsed until a morph target opens it is kept") {
  Mesh mesh = torus(40, 30);
  mesh.attributes.push_back({MB_MORPH_POSITION, 0, Array<float>(mesh.positions.size(), 0)});
  mesh.morph_targets.emplace_back();
  Mesh tear = torus(30, 20);
  tear.attributes.push_back({MB_MORPH_POSITION, 0, tear.positions});
  tear.morph_targets.emplace_back();
  std::ranges::fill(tear.positions, 0.25F);
  append(mesh, tear);
  const Scene scene = sceneOf({GENERATE(false, true) ? mesh : tear});
  BakeOptions options;
  options.lod = GENERATE(false, true);
  const PackFile file(bake(scene, options).pack);
  CHECK(file.info().source_triangles == scene.meshes[0].triangleCount());
  CHECK(verify(file, &scene).empty());
  options.attributes = {"position"};
  CHECK(bake(sceneOf({mesh}), options).dropped_triangles == tear.triangleCount());
}

TEST_CASE("Only the named attributes are kept, and a name that no mesh has gets a warning") {
  BakeOptions options;
  options.attributes = {"uv0", "tangent"};
  BakeResult result = bake(sceneOf({torus(8, 8, true)}), options);
  REQUIRE(result.warnings.size() == 1);
  CHECK_THAT(result.warnings[0], ContainsSubstring("tangent"));
  const PackFile file(std::move(result.pack));
  const auto kept = file.pack().attributes(file.pack().meshes()[0]);
  REQUIRE(kept.size() == 2);
  CHECK(kept[1].semantic == MB_UV);
  options.attributes = {"normals"};
  CHECK_THROWS_WITH(checkOptions(options), ContainsSubstring("'normals'"));
}

TEST_CASE("Progress rises to one") {
  std::vector<double> shares;
  bake(sceneOf({torus(8, 8), terrain(9)}), {}, [&](double share) { shares.push_back(share); });
  REQUIRE(shares.size() == 2);
  CHECK(shares[0] < 1);
  CHECK(shares[1] == 1);
}

TEST_CASE("A scene that breaks a rule is refused with the cause") {
  Scene scene = sceneOf({torus(8, 8, true)});
  Mesh& mesh = scene.meshes[0];
  BakeOptions options;
  std::string cause;
  const auto expect = [&](const char* text) { cause = text; };
  SECTION("index") {
    mesh.indices[5] = 1000, expect("index 1000 is out of range");
  }
  SECTION("position") {
    mesh.positions[4] = NAN, expect("non-finite position");
  }
  SECTION("value") {
    mesh.attributes[1].values[3] = INFINITY, expect("'uv' has a non-finite value");
  }
  SECTION("count") {
    mesh.attributes[0].values.pop_back(), expect("a value for every vertex");
  }
  SECTION("material") {
    scene.instances[0].material = 1, expect("does not exist");
  }
  SECTION("matrix") {
    scene.instances[0].matrix[3] = 1, expect("not finite and affine");
  }
  SECTION("joint") {
    mesh.attributes.push_back({MB_JOINTS, 0, Array<float>(4 * mesh.vertexCount(), 1)});
    scene.skins = {{"skin", {Joint{}}}};
    scene.instances[0].skin = 0, expect("a joint that its skin does not have");
  }
  SECTION("cycle") {
    scene.skins = {{"skin", {Joint{"a", 1}, Joint{"b", 0}}}}, expect("form a cycle");
  }
  SECTION("limit") {
    options.max_vertices = 257, expect("max_vertices: expected a whole number from 3 to 256");
  }
  SECTION("step") {
    options.position_step = 1e-12F, expect("too fine");
  }
  CHECK_THROWS_WITH(bake(scene, options), ContainsSubstring(cause));
}

}  // namespace meshbake::test
