#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <set>

#include "base/matrix.hpp"
#include "meshbake/export.hpp"
#include "meshbake/threads.hpp"
#include "meshbake/verify.hpp"
#include "shapes/shapes.hpp"
#include "surfaces.hpp"

namespace meshbake::test {
namespace {

/// Copies of a mesh on a square, each with a node; every third is mirrored.
Scene field(const Mesh& mesh, uint32_t side, double spacing) {
  Scene scene = sceneOf({mesh});
  scene.instances.resize(size_t{side} * side, scene.instances[0]);
  scene.nodes.resize(scene.instances.size());
  for (uint32_t i = 0; i < scene.instances.size(); ++i) {
    const glm::uvec2 cell(i % side, i / side);
    Matrix& matrix = scene.nodes[i].matrix;
    matrix[0] = i % 3 == 0 ? -1 : 1;
    matrix[12] = 1000 + spacing * cell.x;
    matrix[14] = spacing * cell.y;
    scene.instances[i].matrix = matrix;
    scene.instances[i].node = i;
  }
  return scene;
}

bool drawsMaterial(const Scene& scene, uint32_t material) {
  return std::ranges::count(scene.instances, material, &Instance::material) > 0;
}

}  // namespace

TEST_CASE("A field of instances has one root of a few triangles, and is complete without it") {
  const Scene source = field(torus(24, 16, true), 12, 3);
  const Baked baked = bakeLevels(source);
  CHECK(drawnTriangles(unpackDistant(baked.file, kAnyError)) <= 64);
  CHECK(unpackScene(baked.file, kAnyError).instances.size() == source.instances.size());
  CHECK(drawnTriangles(unpackDistant(baked.file, 0)) == drawnTriangles(source));
  CHECK(unpackScene(baked.file).meshes.size() == 1);
}

TEST_CASE("What moves, is hidden or has values of its own stays out of the assembly") {
  Scene source = field(torus(24, 16), 4, 3);
  source.nodes[1].animated = true;
  source.nodes[2].hidden = true;
  source.custom_attributes.push_back({"_TINT", 1});
  source.instances[3].custom.push_back({0, {1, 0, 0, 0}});
  const Baked baked = bakeLevels(source);
  for (uint32_t i = 0; i < source.instances.size(); ++i) {
    CHECK((baked.file.pack().instances()[i].cell == MB_NONE) == (i >= 1 && i <= 3));
  }
}

TEST_CASE("An instance that a parent's scale of 0 flattens stays out of the assembly") {
  Scene source = field(torus(24, 16, true), 4, 3);
  for (uint32_t i = 0; i < 8; ++i) {
    const auto turn = [&](double angle) {
      return glm::rotate(glm::dmat4(1), angle + i, glm::dvec3(1, 2, 3));
    };
    // Rounding leaves the determinant a little off 0.
    source.instances[i].matrix = source.nodes[i].matrix =
        toMatrix(toGlm(source.nodes[i].matrix) * turn(0.3) * scaling({1, 0, 1}) * turn(1.1));
  }
  const Baked baked = bakeLevels(source);
  for (uint32_t i = 0; i < source.instances.size(); ++i)
    CHECK((baked.file.pack().instances()[i].cell == MB_NONE) == (i < 8));
}

TEST_CASE("An enclosed part leaves the distant levels, unless it can be seen", "[unsanitized]") {
  Scene source = partsOf({ball(32, 3), torus(96, 64)}, GENERATE(true, false));
  bool seen = true;
  SECTION("in a closed shell") {
    seen = false;
  }
  SECTION("behind glass") {
    source.materials[0].alpha_mode = MB_ALPHA_BLEND;
  }
  SECTION("through an opening") {
    source.meshes[0].indices.resize(source.meshes[0].indices.size() * 3 / 4);
  }
  SECTION("through the back of a wall") {
    std::ranges::reverse(source.meshes[0].indices);
  }
  const Baked baked = bakeLevels(source);
  CHECK(drawsMaterial(unpackDistant(baked.file, 0.5), 1) == seen);
  CHECK(drawsMaterial(unpackScene(baked.file, 0.5), 1));
  if (seen) return;

  const auto selected = [&](float x) {
    const MbView view = {{x, 0, 0}, 0.01F, 0.01F, nullptr, 0};
    return mbSelectInstances(baked.file.pack().get(), &view, nullptr, nullptr, 0);
  };
  CHECK(selected(2.9F) == 2);
  CHECK(selected(1000) == 0);
}

TEST_CASE("verify finds an assembly that lacks a part which can be seen") {
  const Scene source = partsOf({ball(32, 3), torus(96, 64)}, false);
  const Baked baked = bakeLevels(source);
  Scene glass = source;
  glass.materials[0].alpha_mode = MB_ALPHA_BLEND;
  const_cast<MbMaterial&>(baked.file.pack().materials()[0]).alpha_mode = MB_ALPHA_BLEND;
  const std::vector<Finding> findings = verify(baked.file.pack(), baked.data, &glass);
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].rule == Rule::kLodError);
}

TEST_CASE("The reader selects a cell's instances only near the eye, and once its page is loaded",
          "[unsanitized]") {
  const Baked baked = bakeLevels(field(torus(8, 6), 200, 3));
  const Pack& pack = baked.file.pack();
  REQUIRE(pack.cells().size() > 1);
  const MbGroup& first = pack.groups()[pack.cells()[0].group];
  const MbView view = {first.center, 0.01F, first.error / 10, nullptr, 0};
  std::vector<uint8_t> loaded(pack.pages().size());
  CHECK(mbSelectInstances(pack.get(), &view, loaded.data(), nullptr, 0) == 0);

  for (const MbInstance& part : pack.assemblyInstances())
    mbMarkPages(pack.get(), part.mesh, &view, loaded.data());
  std::vector<uint32_t> found(pack.instances().size());
  found.resize(mbSelectInstances(pack.get(), &view, loaded.data(), found.data(),
                                 static_cast<uint32_t>(found.size())));
  std::set<uint32_t> expected;
  for (uint32_t i = 0; i < pack.instances().size(); ++i) {
    const MbGroup& cell = pack.groups()[pack.cells()[pack.instances()[i].cell].group];
    if (mbErrorShows(cell.center, cell.radius, cell.error, view.eye, view.near_distance,
                     view.threshold))
      expected.insert(i);
  }
  CHECK((std::set(found.begin(), found.end()) == expected));
  CHECK(!found.empty());
  CHECK(found.size() < pack.instances().size());
}

TEST_CASE("The assembly of a million instances has a bounded size", "[unsanitized]") {
  Scene source = field(box({0, 0, 0}, {1, 1, 1}), 1000, 2);
  source.nodes.clear();
  for (Instance& instance : source.instances) instance.node = MB_NONE;
  const Baked baked(source, {.attributes = {}, .lod = true});
  CHECK(baked.file.info().counts.triangles < 250'000);
  CHECK(drawnTriangles(unpackDistant(baked.file, kAnyError)) <= 64);
}

TEST_CASE("An assembly's bytes do not depend on the threads", "[threads]") {
  const Scene source = field(torus(16, 12, true), 8, 2.5);
  const Array<uint8_t> many = bake(source, {.attributes = {}, .lod = true}).pack;
  const ThreadLimit one(1);
  CHECK((bake(source, {.attributes = {}, .lod = true}).pack == many));
}

}  // namespace meshbake::test
