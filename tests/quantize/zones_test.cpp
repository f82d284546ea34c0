// What is kept exact must not depend on where a scene is cut into zones.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "base/disjoint_sets.hpp"
#include "meshbake/verify.hpp"
#include "pipeline/bake.hpp"
#include "placed.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::test {
namespace {

/// Square `index` of `side` by `side` that make up a kilometre of hills.
Mesh hillTile(uint32_t index, uint32_t side, uint32_t quads, double lift) {
  return sheet(quads, quads, [&](double u, double v) {
    const uint32_t row = index / side;
    const double x = (index % side + u) * 1000 / side + 0.123;
    const double z = (row + v) * 1000 / side;
    return glm::dvec3(x, 3 * std::sin(x / 90) * std::cos(z / 70) + lift, z);
  });
}

std::vector<Mesh> hillTiles(uint32_t side, uint32_t quads) {
  std::vector<Mesh> tiles;
  tiles.reserve(size_t{side} * side);
  for (uint32_t i = 0; i < side * side; ++i) tiles.push_back(hillTile(i, side, quads, 0));
  return tiles;
}

/// Per mesh, how many corners are off the grid. Checks that zones of one mesh decode alike.
std::vector<size_t> exactInAnyZones(const Scene& scene) {
  const Baked whole(scene);
  const Baked cut(bakeWith({.zone_weight = 1}, scene, {}).pack);
  CHECK(cut.file.info().page_count >= scene.meshes.size());
  CHECK(verify(cut.file, &scene).empty());
  std::vector<size_t> counts;
  for (uint32_t m = 0; m < scene.meshes.size(); ++m) {
    CAPTURE(m);
    const std::vector<Triangle> triangles = sorted(cut.triangles(m));
    const bool is_same = triangles == sorted(whole.triangles(m));
    CHECK(is_same);
    const float step = cut.file.pack().meshes()[m].position_step;
    size_t& count = counts.emplace_back();
    for (const Triangle& triangle : triangles)
      count += std::ranges::count_if(triangle, [&](Point p) { return std::fmod(p[1], step) != 0; });
  }
  return counts;
}

}  // namespace

TEST_CASE("A tile of many zones keeps its outline, and not its seams") {
  const std::vector<size_t> exact = exactInAnyZones(sceneOf(hillTiles(3, 16)));
  CHECK(exact[1] > 40);
  CHECK(exact[4] == 0);
}

TEST_CASE("Zones that touch under different matrices stay closed") {
  Scene scene = sceneOf(hillTiles(3, 16));
  const glm::dmat4 moved = translation({512, 0, 256}) * scaling(glm::dvec3(GENERATE(1.0, 0.25)));
  transform(scene.meshes[4], glm::inverse(moved));
  scene.instances[4].matrix = toMatrix(moved);
  CHECK(exactInAnyZones(scene)[4] > 160);
}

TEST_CASE("A layer is followed from zone to zone, where no probe would find it") {
  // Nine tiles of ground, and a road that begins far above the first and then lies on three.
  std::vector<Mesh> meshes = hillTiles(3, 24);
  constexpr double kQuad = 1000.0 / 72;
  for (const auto [first, quads] : {std::array{5U, 30U}, {35U, 30U}}) {
    meshes.push_back(sheet(quads, 1, [&](double u, double v) {
      const double x = (first + u * quads) * kQuad + 0.123;
      const double z = (40 + v) * kQuad;
      const bool is_ramp = first == 5 && u < 0.1;
      return glm::dvec3(x, 3 * std::sin(x / 90) * std::cos(z / 70) + (is_ramp ? 9 : 0.002), z);
    }));
  }
  const std::vector<size_t> exact = exactInAnyZones(sceneOf(meshes));
  CHECK(exact[4] > 100);
  CHECK(exact[9] > 100);
}

TEST_CASE("A large node is parted for LOD where its meshes leave a gap, and only there") {
  // Two halves of a ring, and a whole one beside them.
  std::vector meshes(3, torus(40, 20));
  meshes[0].indices.resize(2400);
  meshes[1].indices.erase(meshes[1].indices.begin(), meshes[1].indices.begin() + 2400);
  transform(meshes[2], translation({3, 0, 0}));
  Scene scene = sceneOf(meshes);
  scene.nodes.emplace_back();
  for (Instance& instance : scene.instances) instance.node = 0;
  const auto [weight, parts] = GENERATE(std::pair(2000U, 2U), std::pair(4000U, 1U));
  const PackFile file(
      bakeWith({.zone_weight = weight}, scene, {.attributes = {}, .lod = true}).pack);
  CHECK(verify(file, &scene).empty());
  DisjointSets objects(file.pack().meshes().size());
  const auto groups = file.pack().groups();
  for (size_t g = 0; g < groups.size() - file.info().cell_count; ++g)
    objects.join(groups[g].mesh, groups[file.info().group_leads[g]].mesh);
  CHECK(objects.find(0) == objects.find(1));
  CHECK((objects.find(0) == objects.find(2) ? 1U : 2U) == parts);
}

TEST_CASE("Instances of one zone keep their gaps over the ground of others") {
  std::vector<Mesh> meshes = hillTiles(2, 30);
  for (Mesh& ground : meshes) transform(ground, translation({0, 0.011, 0}) * scaling({1, 0, 1}));
  meshes.push_back(level({0, 0.0007, 0}, 2, 3));
  Scene scene = sceneOf(meshes);
  scene.instances.resize(10, scene.instances.back());
  for (int i = 4; i < 10; ++i)
    scene.instances[i].matrix = toMatrix(translation({i * 91.3, 0.0123, 980 - i * 73.1}));
  CHECK(exactInAnyZones(scene)[4] == 54);
}

}  // namespace meshbake::test
