#include <meshoptimizer.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <set>

#include "base/samples.hpp"
#include "order/vertex_cache.hpp"
#include "quantize/chunks.hpp"
#include "shapes/shapes.hpp"
#include "support/triangles.hpp"

namespace meshbake::test {
namespace {

std::set<Point> pointsOf(const std::vector<Triangle>& triangles) {
  std::set<Point> points;
  for (const Triangle& triangle : triangles) points.insert(triangle.begin(), triangle.end());
  return points;
}

/// The edge of terrain() at x = 0 or x = 1, as its instance places it.
std::vector<glm::dvec3> placedEdge(const Baked& baked, uint32_t mesh, float x) {
  const double* m = baked.file.pack().instances()[mesh].matrix;
  std::vector<glm::dvec3> edge;
  for (const Point& p : pointsOf(baked.triangles(mesh))) {
    if (std::abs(p[0] - x) > 0.01) continue;
    const auto row = [&](int r) {
      return m[r] * p[0] + m[4 + r] * p[1] + m[8 + r] * p[2] + m[12 + r];
    };
    edge.emplace_back(row(0), row(1), row(2));
  }
  return edge;
}

}  // namespace

TEST_CASE("The cache optimizer keeps the triangles and comes within 3% of meshoptimizer's ACMR") {
  Mesh mesh = shuffled(GENERATE(terrain(60), torus(90, 20), fan(500)), 1);
  const auto acmr = [&](const Array<uint32_t>& indices) {
    return meshopt_analyzeVertexCache(indices.data(), indices.size(), mesh.vertexCount(), 16, 0, 0)
        .acmr;
  };
  Array<uint32_t> theirs(mesh.indices.size());
  meshopt_optimizeVertexCache(theirs.data(), mesh.indices.data(), theirs.size(),
                              mesh.vertexCount());
  const std::vector<Triangle> before = sorted(trianglesOf(mesh));
  mesh.indices = optimizeVertexCache(mesh.indices, mesh.vertexCount());
  CAPTURE(mesh.name);
  CHECK(acmr(mesh.indices) <= 1.03 * acmr(theirs));
  CHECK((sorted(trianglesOf(mesh)) == before));
}

TEST_CASE("Chunks hold each triangle once and are of even size, also where all coincide") {
  Mesh mesh = shuffled(terrain(250), 1);
  if (GENERATE(false, true)) std::ranges::fill(mesh.positions, 1);
  Chunks chunks = cutIntoChunks(mesh, false);
  REQUIRE(chunks.size() == 4);
  for (size_t c = 0; c < chunks.size(); ++c) {
    const size_t size = chunks.starts[c + 1] - chunks.starts[c];
    CHECK((size > 23000 && size < 40000));
  }
  std::ranges::sort(chunks.order);
  CHECK(std::ranges::adjacent_find(chunks.order) == chunks.order.end());
  CHECK(chunks.order.back() == mesh.triangleCount() - 1);
}

TEST_CASE("A thin layer under a tall stem is not sliced") {
  std::vector<Sample> samples = {{{0, 50, 0}, 0}};
  for (uint32_t i = 1; i < 100; ++i) samples.push_back({{i % 10, 0.01 * (i % 7), 0.2 * i}, i});
  CHECK(sparsestAxis(samples) == 2);
}

TEST_CASE("Welding joins equal vertices and keeps those that differ") {
  const Scene cube = sceneOf({box({0, 0, 0}, {1, 1, 1})});
  CHECK(Baked(cube).file.info().counts.vertices == 24);
  BakeOptions options;
  options.attributes = {"position"};
  CHECK(Baked(cube, options).file.info().counts.vertices == 8);
}

TEST_CASE("A millimetre bolt in a kilometre-wide site keeps its shape") {
  Mesh site = flatShaded(terrain(GENERATE(1U, 50U)));
  for (float& value : site.positions) value *= 1000;
  const Mesh bolt = box({412.3F, 70, 98.1F}, {412.301F, 70.001F, 98.101F});
  Scene scene = sceneOf({site, bolt});
  if (GENERATE(false, true)) {
    append(site, bolt);
    scene = sceneOf({site});
  }
  const Baked baked(scene);
  const uint32_t mesh = baked.file.info().mesh_count - 1;
  CHECK(std::ranges::includes(sorted(baked.triangles(mesh)), sorted(trianglesOf(bolt))));
}

TEST_CASE("Parts that touch stay closed, also under different matrices") {
  const Mesh left = terrain(7);
  Mesh right = left;
  Scene scene = sceneOf({left, right, box({0, 5, 0}, {300, 6, 1})});
  // The right part's edge at x = 0 meets the left's at x = 1, after its matrix lifts it.
  const double lift = GENERATE(0.0, 0.3712);
  for (size_t v = 0; v < right.vertexCount(); ++v) {
    const float y = left.positions[3 * (v / 8 * 8 + 7) + 1];
    scene.meshes[1].positions[3 * v + 1] = static_cast<float>(y - lift);
    if (lift == 0) scene.meshes[1].positions[3 * v] += 1;
  }
  if (lift != 0) scene.instances[1].matrix[12] = 1, scene.instances[1].matrix[13] = lift;
  const Baked baked(scene);
  REQUIRE(baked.file.pack().meshes()[0].position_error > 5e-6);
  const auto ours = placedEdge(baked, 0, 1);
  const auto theirs = placedEdge(baked, 1, lift == 0 ? 1 : 0);
  REQUIRE(ours.size() == 8);
  for (const glm::dvec3& p : ours) {
    CHECK(std::ranges::any_of(theirs, [&](glm::dvec3 q) { return glm::distance(p, q) < 1e-6; }));
  }
}

TEST_CASE("Where there are too many instances to search, open borders stay exact") {
  Scene scene = sceneOf({terrain(30), box({0, 0, 0}, {300, 1, 1})});
  // Only the last two touch.
  for (int i = 1; i <= 2001; ++i)
    scene.instances.emplace_back().matrix[12] = std::min(3 * i, 6001) + 0.3;
  const Baked baked(scene);
  REQUIRE(baked.file.pack().meshes()[0].position_error > 5e-6);
  const auto edge_of = [](const std::vector<Triangle>& triangles) {
    std::set<Point> edge;
    for (const Triangle& triangle : triangles) {
      std::ranges::copy_if(triangle, std::inserter(edge, edge.end()),
                           [](Point p) { return p[0] == 1; });
    }
    return edge;
  };
  CHECK(edge_of(baked.triangles()) == edge_of(trianglesOf(scene.meshes[0])));
}

TEST_CASE("A far vertex of a dropped triangle does not count toward the error") {
  Mesh mesh = terrain(4);
  append(mesh, {"", {1e6F, 0, 0}, {0, 0, 0}, {}, {}});
  CHECK(Baked(sceneOf({mesh})).file.pack().meshes()[0].position_error < 1e-4);
}

TEST_CASE("A small mesh in a large scene keeps its morph targets") {
  Mesh small = box({0, 0, 0}, {0.2F, 0.2F, 0.2F});
  small.attributes.push_back({MB_MORPH_POSITION, 0, Array<float>(small.positions.size(), 0.003F)});
  small.morph_targets.emplace_back();
  const Baked baked(sceneOf({small, box({0, 0, 0}, {1000, 1, 1000})}));
  const float delta = attributeValues(baked.file.pack(), baked.data, 0, MB_MORPH_POSITION)[0];
  CHECK(std::abs(delta - 0.003F) < 0.2F / 65535);
}

TEST_CASE("A given step puts every position on its grid, and the error is reported") {
  BakeOptions options;
  options.position_step = 0.03F;
  const Baked baked(sceneOf({torus(12, 9)}), options);
  CHECK(std::ranges::all_of(pointsOf(baked.triangles()), [](const Point& p) {
    return std::ranges::all_of(p, [](float x) { return x == std::round(x / 0.03F) * 0.03F; });
  }));
  const float error = baked.file.pack().meshes()[0].position_error;
  CHECK((error > 0.015F && error < 0.0263F));
}

}  // namespace meshbake::test
