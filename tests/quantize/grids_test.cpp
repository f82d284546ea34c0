#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <set>

#include "placed.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::test {
namespace {

float stepOf(const Scene& scene, uint32_t mesh = 0) {
  return Baked(scene).file.pack().meshes()[mesh].position_step;
}

std::set<Point> cornersOf(const std::vector<Triangle>& triangles) {
  std::set<Point> corners;
  for (const Triangle& triangle : triangles) corners.insert(triangle.begin(), triangle.end());
  return corners;
}

glm::dvec3 land(double x, double z) {
  return {x, 0.9 * std::sin(x / 3) * std::cos(z / 4) + 0.37, z};
}

/// Checks that a bake keeps every vertex of `edge`, and rounds most others.
void checkKept(const Scene& scene, const Mesh& edge) {
  const Baked baked(scene);
  std::set<Point> source;
  std::set<Point> packed;
  for (uint32_t m = 0; m < scene.meshes.size(); ++m) {
    source.merge(cornersOf(trianglesOf(scene.meshes[m])));
    packed.merge(cornersOf(baked.triangles(m)));
  }
  CHECK(std::ranges::includes(packed, cornersOf(trianglesOf(edge))));
  CHECK(std::ranges::count_if(packed, [&](Point p) { return source.contains(p); }) <
        std::ssize(source) / 2);
}

}  // namespace

TEST_CASE("A huge mesh leaves a small one the grid that it has alone") {
  const Mesh prop = torus(12, 9);
  CHECK(stepOf(sceneOf({prop, level({0, -5, 0}, GENERATE(20.0, 1e3, 1e5))})) ==
        stepOf(sceneOf({prop})));
}

TEST_CASE("Below a run of ever larger meshes, a small one still has 4,096 steps") {
  std::vector meshes = {box({0, 0, 0}, {1, 1, 1})};
  for (int i = 1; i < 14; ++i) meshes.push_back(level({0, -i, 0}, std::exp2(i)));
  CHECK(stepOf(sceneOf(meshes)) == 0x1p-12F);
}

TEST_CASE("A node's tiny rest scale does not coarsen its grid") {
  Scene scene = sceneOf({torus(12, 9), torus(12, 9)});
  scene.instances[0].matrix = toMatrix(scaling(glm::dvec3(GENERATE(0.0, 1e-6, 0.01))));
  CHECK(stepOf(scene) == stepOf(sceneOf({torus(12, 9)})));
}

TEST_CASE(
    "A small mesh and a huge one under one matrix decode the vertices that they share alike") {
  const Mesh small = sheet(4, 4, [](double u, double v) { return land(7.7 + u, 3.3 + v); });
  Mesh huge = level({0, -5, 0}, 1000);
  append(huge, sheet(4, 4, [](double u, double v) { return land(7.7 + (1 + u), 3.3 + v); }));
  const Baked baked(sceneOf({small, huge}));
  REQUIRE(baked.file.pack().meshes()[0].position_step <
          baked.file.pack().meshes()[1].position_step);
  const std::set<Point> theirs = cornersOf(baked.triangles(1));
  CHECK(std::ranges::count_if(cornersOf(baked.triangles(0)),
                              [&](Point p) { return theirs.contains(p); }) == 5);
}

TEST_CASE("A small part stays on the huge ground that it stands on") {
  const Mesh ground = level({0, 0.011, 0}, 1000, 40);
  const Baked baked(sceneOf({box({12, 0.011F, 12}, {13, 1, 13}), ground}));
  const auto lowest = [&](uint32_t mesh) {
    return std::ranges::count(cornersOf(baked.triangles(mesh)), 0.011F,
                              [](Point p) { return p[1]; });
  };
  CHECK(lowest(0) == 4);
  CHECK(lowest(1) >= 40 * 4 + 3);  // Its outline, and a triangle under the part.
}

TEST_CASE("A tile keeps the edge at which it meets the next") {
  const double wave = GENERATE(0.0, 2.0);
  const glm::dmat4 turned = turn(GENERATE(0.0, 0.6), {0.1, 1, 0.2});
  const auto part = [&](uint32_t columns, uint32_t rows, glm::dvec2 from, glm::dvec2 size) {
    Mesh mesh = sheet(columns, rows, [&](double u, double v) {
      const double z = (from.y + v * size.y) * 37;
      return land(0.123 + (from.x + u * size.x) * 40 + wave * std::sin(z), z);
    });
    transform(mesh, turned);
    return mesh;
  };
  // A strip with no width has only the edge's vertices.
  const Mesh edge = part(1, 32, {0, 0}, {0, 1});
  SECTION("of one mesh") {
    checkKept(sceneOf({part(32, 32, {0, 0}, {1, 1})}), edge);
  }
  SECTION("with flat faces") {
    checkKept(sceneOf({flatShaded(part(32, 32, {0, 0}, {1, 1}))}), edge);
  }
  SECTION("of many materials") {
    std::vector<Mesh> patches;
    patches.reserve(64);
    for (int i = 0; i < 64; ++i)
      patches.push_back(part(4, 4, glm::dvec2(i % 8, i >> 3) / 8.0, {0.125, 0.125}));
    checkKept(sceneOf(patches), edge);
  }
  SECTION("that a tree overhangs") {
    checkKept(sceneOf({part(32, 32, {0, 0}, {1, 1}), box({-15, -20, -30}, {65, 20, 60})}), edge);
  }
}

TEST_CASE("A tile with a skirt keeps its edge") {
  const auto edge_at = [](double z) { return land(0.123, 37 * z); };
  Mesh tile = sheet(32, 32, [](double u, double v) { return land(0.123 + 40 * u, 37 * v); });
  append(tile,
         sheet(1, 32, [&](double u, double v) { return edge_at(v) - glm::dvec3(0, 1 - u, 0); }));
  checkKept(sceneOf({tile}), sheet(1, 32, [&](double /*u*/, double v) { return edge_at(v); }));
}

TEST_CASE("A long tunnel keeps its ends") {
  const auto ring = [](double u, double z) {
    const double angle = 6.283185307179586 * std::fmod(u, 1);
    return glm::dvec3(std::cos(angle), std::sin(angle), z);
  };
  checkKept(sceneOf({sheet(16, 50, [&](double u, double v) { return ring(u, 0.3 + 90 * v); })}),
            sheet(16, 1, [&](double u, double v) { return ring(u, 0.3 + 90 * v); }));
}

}  // namespace meshbake::test
