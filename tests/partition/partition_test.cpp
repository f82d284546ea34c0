#include "partition/partition.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <map>
#include <random>
#include <set>

#include "cull/ball.hpp"
#include "cull/bounds.hpp"
#include "meshbake/figures.hpp"
#include "meshbake/verify.hpp"
#include "partition/clusters.hpp"
#include "shapes/shapes.hpp"
#include "support/triangles.hpp"

namespace meshbake::test {
namespace {

Meshlets partitionOf(const Mesh& mesh, const PartitionOptions& options = {}) {
  return partition(mesh.indices,
                   {reinterpret_cast<const glm::vec3*>(mesh.positions.data()), mesh.vertexCount()},
                   options);
}

Figures figuresOf(const Mesh& mesh, float cone_weight, Effort effort = Effort::kNormal) {
  BakeOptions options;
  options.cone_weight = cone_weight;
  options.effort = effort;
  return measure(PackFile(bake(sceneOf({mesh}), options).pack));
}

}  // namespace

TEST_CASE("Every strategy keeps the limits and each triangle") {
  PartitionOptions options;
  std::tie(options.max_vertices, options.max_triangles) =
      GENERATE(table<uint32_t, uint32_t>({{3, 1}, {4, 256}, {64, 40}, {256, 7}, {256, 256}}));
  options.strategy = GENERATE(Strategy::kGrow, Strategy::kScan, Strategy::kSpatial);
  options.refine = options.max_triangles == 40;
  for (Mesh mesh : {torus(30, 20), fan(600), leaves(200, 0.1F)}) {
    CAPTURE(mesh.name, options.max_vertices, options.max_triangles, options.strategy);
    const std::vector<Triangle> before = sorted(trianglesOf(mesh));
    const Meshlets meshlets = partitionOf(mesh, options);
    CHECK(std::ranges::all_of(meshlets.descs, [&](const MeshletDesc& desc) {
      return desc.vertexCount <= options.max_vertices && desc.primCount <= options.max_triangles &&
             desc.primBegin % 4 == 0;
    }));
    mesh.indices.clear();
    for (size_t m = 0; m < meshlets.size(); ++m) {
      for (const uint8_t corner : meshlets.corners(m))
        mesh.indices.push_back(meshlets.vertices(m)[corner]);
    }
    CHECK((sorted(trianglesOf(mesh)) == before));
  }
}

TEST_CASE("Meshlets are nearly full on a surface, on loose parts and on a fan") {
  // A hexagon of 64 vertices has 101 triangles; 16 squares or 62 spokes have 64 vertices.
  CHECK(partitionOf(shuffled(terrain(100), 1)).size() <= 20000 / 94);
  CHECK(partitionOf(leaves(1600, 0.01F)).size() <= 101);
  CHECK(partitionOf(shuffled(fan(6200), 1)).size() <= 104);
}

TEST_CASE("Each connected piece that fits a meshlet becomes a cluster, in any order of triangles") {
  Mesh mesh = leaves(300, 0.1F);
  // The second has a vertex too many, and the third two triangles.
  for (Mesh more : {terrain(7), fan(64), torus(8, 8), fan(40)}) {
    more.attributes.clear();
    append(mesh, more);
  }
  mesh = shuffled(std::move(mesh), GENERATE(1, 2, 3));
  const Surface surface = {mesh.indices, Array<Float4>(mesh.vertexCount()),
                           Array<Float4>(mesh.triangleCount())};
  Islands islands = findIslands(surface, {});
  std::map<std::pair<size_t, size_t>, int> sizes;
  for (const Clusters::Run& run : islands.clusters.runs) {
    std::set<uint32_t> vertices;
    for (const uint32_t triangle : islands.clusters.of(run))
      vertices.insert(surface.corners(triangle).begin(), surface.corners(triangle).end());
    CHECK(vertices.size() == run.vertices);
    ++sizes[{run.count, run.vertices}];
  }
  CHECK(sizes == decltype(sizes){{{2, 4}, 300}, {{40, 41}, 1}, {{98, 64}, 1}});
  CHECK(islands.covered == 600 + 40 + 98);
  Array<uint32_t>& all = islands.clusters.triangles;
  CHECK(std::is_sorted(all.begin() + islands.covered, all.end()));
  std::ranges::sort(all);
  CHECK((all.size() == mesh.triangleCount() && all.back() + 1 == all.size() &&
         std::ranges::adjacent_find(all) == all.end()));
}

TEST_CASE("The cone weight groups flat faces by direction") {
  Mesh city = box({0, 0, 0}, {1, 1, 1});
  for (int i = 1; i < 400; ++i) {
    const auto x = static_cast<float>(i % 20 * 2);
    const float z = std::floor(static_cast<float>(i) / 20) * 2;
    append(city, box({x, 0, z}, {x + 1, 1, z + 1}));
  }
  const Figures round = figuresOf(city, 0);
  const Figures narrow = figuresOf(city, 1);
  CHECK(narrow.cone_culled > round.cone_culled + 0.1);
  CHECK(narrow.radius > round.radius);
}

TEST_CASE("A few flipped triangles do not cost a flat floor its cones") {
  Mesh floor = terrain(60);
  for (size_t i = 1; i < floor.positions.size(); i += 3) floor.positions[i] = 0;
  for (size_t i = 0; i < floor.indices.size(); i += size_t{3} * 97) {
    std::swap(floor.indices[i], floor.indices[i + 1]);
  }
  CHECK(figuresOf(floor, 0.25F).cone_culled > 0.4);
}

TEST_CASE("A cone allows for a triangle that is tiny beside its meshlet") {
  Mesh mesh;
  mesh.positions = {0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1e-20F, 0, 0, 0, 1e-20F};
  mesh.indices = {0, 1, 2, 0, 3, 4};
  BakeOptions options;
  options.lossless = true;
  const PackFile file(bake(sceneOf({mesh}), options).pack);
  CHECK(file.info().counts.meshlets == 1);
  CHECK(verify(file).empty());
}

TEST_CASE("A needle too thin for doubles breaks no cone, whichever corner is first") {
  const uint32_t first = GENERATE(0U, 1U, 2U);
  Mesh mesh;
  mesh.positions = {1e-20F, 1e-20F, 0, 1, 1, 0, 1e-20F, 0, 1e-20F, 1, 0, 0};
  mesh.indices = {0, 3, 1, first, (first + 1) % 3, (first + 2) % 3};
  BakeOptions options;
  options.lossless = true;
  CHECK(verify(PackFile(bake(sceneOf({mesh}), options).pack)).empty());
}

TEST_CASE("Half a float is rounded up, also among the subnormals") {
  CHECK(upperHalfAbove(0) == 0);
  CHECK(upperHalfAbove(1.001) == 0x3F81);
  CHECK(upperHalfAbove(0x1p-133 + 0x1p-160) == 2);
}

TEST_CASE("The smallest ball is found to within a thousandth") {
  std::mt19937 random(GENERATE(range(0U, 20U)));
  const auto coordinate = [&] { return static_cast<float>(random() % 2001) / 1000 - 1; };
  const glm::vec3 center(3, -2, 1);
  PointSet set;
  while (set.count < 200) {
    const glm::vec3 p = {coordinate(), coordinate(), coordinate()};
    if (glm::length(p) < 1 && p.x > -0.2F) set.points.set(set.count++, center + p);
  }
  // A regular tetrahedron on the unit sphere fixes the answer.
  for (const glm::vec3 p : {glm::vec3(1, 1, 1), {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}}) {
    set.points.set(set.count++, center + glm::normalize(p));
  }
  const glm::vec3 found = smallestBallCenter(set);
  float radius = 0;
  for (uint32_t i = 0; i < set.count; ++i)
    radius = std::max(radius, glm::distance(set.points[i], found));
  CHECK(radius < 1.0011F);
}

}  // namespace meshbake::test
