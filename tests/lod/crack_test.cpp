// No cut opens a gap: between materials, between instances or between packs.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numbers>
#include <set>

#include "base/matrix.hpp"
#include "meshbake/export.hpp"
#include "meshbake/verify.hpp"
#include "shapes/shapes.hpp"
#include "surfaces.hpp"

namespace meshbake::test {
namespace {

/// A wavy unit square that faces up and repeats in x and z.
Mesh wavyTile(uint32_t side) {
  return surface(side, side, [](float u, float v) {
    const auto wave = [](float t) {
      return t < 1 ? std::sin(4 * std::numbers::pi_v<float> * t) : 0;
    };
    return Spot{{u, 0.05F * wave(u) + 0.03F * wave(v), 1 - v}};
  });
}

Scene tiled(const Mesh& tile, uint32_t columns, uint32_t rows) {
  Scene scene = sceneOf({tile});
  scene.instances.resize(size_t{columns} * rows, scene.instances[0]);
  for (uint32_t i = 0; i < scene.instances.size(); ++i) {
    const glm::uvec2 cell(i % columns, i / columns);
    scene.instances[i].matrix[12] = cell.x;
    scene.instances[i].matrix[14] = cell.y;
  }
  return scene;
}

/// The halves of a hilly square, which meet at z = 0.5.
std::vector<Mesh> halves() {
  Mesh near = terrain(40);
  Mesh far = near;
  near.indices.resize(near.indices.size() / 2);
  far.indices.erase(far.indices.begin(), far.indices.begin() + std::ssize(near.indices));
  return {near, far};
}

std::set<Point> pointsAtDepth(const Mesh& mesh, float z) {
  std::set<Point> points;
  for (const Triangle& triangle : trianglesOf(mesh)) {
    std::ranges::copy_if(triangle, std::inserter(points, points.end()),
                         [&](const Point& p) { return p[2] == z; });
  }
  return points;
}

bool cracks(const Baked& baked) {
  return std::ranges::count(verify(baked.file.pack(), baked.data), Rule::kLodBorder,
                            &Finding::rule) == 1;
}

/// Lifts a mesh's vertices above level 0 that lie within `reach` of some z.
void liftCoarse(Baked& baked, uint32_t mesh, float z, float reach = 0.01F) {
  const UnpackedMesh& run = baked.data.meshes[mesh];
  for (uint32_t m = run.first_meshlet; m < run.first_meshlet + run.meshlet_count; ++m) {
    for (const uint32_t v : baked.data.vertices(baked.data.meshlets[m])) {
      if (!baked.data.isSource(m) && std::abs(baked.data.positions[v].z - z) < reach)
        baked.data.positions[v].y = 1;
    }
  }
}

}  // namespace

TEST_CASE("Two materials of one object reduce as one surface does") {
  const Mesh whole = torus(96, 64);
  std::vector<Mesh> colors(2, whole);
  for (Mesh& mesh : colors) mesh.indices.clear();
  for (size_t i = 0; i < whole.indices.size(); ++i) {
    const size_t cell = i / 6;
    colors[(cell / 64 / 24 + cell % 64 / 16) % 2].indices.push_back(whole.indices[i]);
  }
  const Baked two = bakeLevels(partsOf(colors, true));
  const Baked one = bakeLevels(sceneOf({whole}));
  CHECK(drawnTriangles(unpackScene(two.file, kAnyError)) < 60);
  CHECK(drawnTriangles(unpackScene(two.file, 0.1)) <
        3 * drawnTriangles(unpackScene(one.file, 0.1)));
  CHECK(two.file.info().cell_count == 0);
  const std::span leads(two.file.info().group_leads, two.file.info().group_count);
  CHECK(std::set(leads.begin(), leads.end()).size() < leads.size());
}

TEST_CASE("The border between two objects is the same at every level, and an open one is not") {
  const Scene roots = unpackScene(bakeLevels(partsOf(halves(), false)).file, kAnyError);
  CHECK(pointsAtDepth(roots.meshes.at(0), 0.5F).size() == 41);
  CHECK((pointsAtDepth(roots.meshes.at(0), 0.5F) == pointsAtDepth(roots.meshes.at(1), 0.5F)));
  CHECK(pointsAtDepth(roots.meshes.at(0), 0).size() < 20);
}

TEST_CASE("With locked borders, a tile keeps its outline at every level") {
  const bool locked = GENERATE(true, false);
  const Baked baked =
      bakeLevels(sceneOf({wavyTile(32)}), {.attributes = {}, .lock_borders = locked});
  const Mesh root = unpackScene(baked.file, kAnyError).meshes.at(0);
  CHECK((pointsAtDepth(root, 0).size() == 33) == locked);
  CHECK(root.triangleCount() < 200);
}

TEST_CASE("Instanced tiles leave no gap, in a scene too large to search for contacts",
          "[unsanitized]") {
  const Baked baked = bakeLevels(tiled(wavyTile(32), 600, 2));
  CHECK(pointsAtDepth(unpackScene(baked.file, kAnyError).meshes.at(0), 0).size() == 33);
  REQUIRE(baked.file.info().cell_count > 1);
  for (const double claim : {0.25, 0.5, 1.0}) {
    const Scene cut = unpackDistant(baked.file, claim);
    for (int seam = 3; seam < 597; seam += 31) {
      CAPTURE(claim, seam);
      CHECK(look(cut, {seam + 1e-5, 9, 1 + 1e-5}, {0, -1, 0}));
    }
  }
  CHECK(drawnTriangles(unpackDistant(baked.file, kAnyError)) < 100);
}

TEST_CASE("A patch that lies on a closed surface with repeated triangles does not border it") {
  Mesh closed = ball(24, 1);
  const Array<uint32_t> once = closed.indices;
  const auto half = once.begin() + std::ssize(once) / 6 * 3;
  Mesh patch = closed;
  patch.indices.assign(once.begin(), half);
  closed.indices.insert(closed.indices.end(), half, once.end());
  const Scene roots = unpackScene(bakeLevels(partsOf({closed, patch}, false)).file, kAnyError);
  CHECK(roots.meshes.at(0).triangleCount() <= 24);
}

TEST_CASE("Open edges within the coarse step of a far part of their object are no border") {
  Mesh far = leaves(1, 1);
  far.positions[0] = 1e12F;
  Scene source = partsOf({far, leaves(3000, 0.02F)}, true);
  source.nodes.resize(2);
  source.instances.insert(source.instances.end(), {source.instances[0], source.instances[1]});
  for (uint32_t i = 0; i < 4; ++i) {
    source.instances[i].node = i / 2;
    source.instances[i].matrix = source.nodes[i / 2].matrix =
        toMatrix(translation({15.5, i < 2 ? 0 : 2, 0}));
  }
  CHECK(drawnTriangles(unpackScene(bakeLevels(source).file, kAnyError)) < 600);
}

TEST_CASE("verify finds cracks in open meshes, between materials and between instances") {
  SECTION("between groups") {
    Baked baked = bakeLevels(sceneOf({terrain(90)}));
    const auto first = std::ranges::find_if(baked.data.lod, [&](MbMeshletLod lod) {
      return lod.source != MB_NONE && baked.file.pack().groups()[lod.source].level == 0;
    });
    for (size_t m = 0; m < baked.data.lod.size(); ++m) {
      if (baked.data.lod[m].source == first->source) baked.data.meshlets[m].primCount = 1;
    }
    CHECK(cracks(baked));
  }
  SECTION("between objects") {
    Baked baked = bakeLevels(partsOf(halves(), false));
    liftCoarse(baked, 1, 0.5F);
    CHECK(cracks(baked));
  }
  SECTION("between objects whose triangles are all repeated") {
    std::vector<Mesh> meshes = halves();
    const Array<uint32_t> once = meshes[1].indices;
    meshes[1].indices.insert(meshes[1].indices.end(), once.begin(), once.end());
    Baked baked = bakeLevels(partsOf(meshes, false));
    liftCoarse(baked, 1, 0.5F);
    CHECK(cracks(baked));
  }
  SECTION("between materials") {
    std::vector<Mesh> meshes = {ball(40, 1), ball(40, 1)};
    meshes[0].indices.resize(meshes[0].indices.size() / 2);
    meshes[1].indices.erase(meshes[1].indices.begin(),
                            meshes[1].indices.begin() + std::ssize(meshes[0].indices));
    Baked baked = bakeLevels(partsOf(meshes, true));
    liftCoarse(baked, 1, 0, 0.5F);
    CHECK(cracks(baked));
  }
  SECTION("between instances") {
    Baked baked = bakeLevels(tiled(wavyTile(24), 1, 3));
    liftCoarse(baked, 0, 1);
    CHECK(cracks(baked));
  }
  SECTION("and lets an open border change") {
    Baked baked = bakeLevels(sceneOf({wavyTile(24)}));
    liftCoarse(baked, 0, 1);
    CHECK_FALSE(cracks(baked));
  }
}

}  // namespace meshbake::test
