// Random scenes and options go through bake, the reader and verify.

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <map>
#include <numbers>

#include "fuzz/random_scene.hpp"
#include "meshbake/threads.hpp"
#include "meshbake/verify.hpp"
#include "pipeline/bake.hpp"
#include "shapes/shapes.hpp"
#include "support/seeds.hpp"
#include "support/triangles.hpp"
#include "unpack/geometry.hpp"

namespace meshbake::test {
namespace {

void checkBake(const Scene& scene, const BakeOptions& options, const BakeMethod& method = {}) {
  const PackFile file(bakeWith(method, scene, options).pack);
  INFO(file.info().settings);
  for (const Finding& finding : verify(file, &scene)) FAIL_CHECK(describe(finding));
  CHECK(file.info().source_triangles > 0);
}

/// A closed, lumpy ball around the origin: a cube of `side` cells each way, blown up. Its faces
/// share no vertices and have UVs of their own. They go to `parts` meshes in turn.
std::vector<Mesh> ball(int side, size_t parts) {
  std::vector<Mesh> meshes(parts);
  for (int face = 0; face < 6; ++face) {
    Mesh& mesh = meshes[face % parts];
    if (mesh.attributes.empty()) mesh.attributes.push_back({MB_UV, 0, {}});
    for (int v = 0; v < (side + 1) * (side + 1); ++v) {
      const int x = v % (side + 1);
      const int y = v / (side + 1);
      glm::dvec3 p;
      p[face % 3] = face < 3 ? side : -side;
      p[(face + 1) % 3] = 2 * (face < 3 ? x : y) - side;
      p[(face + 2) % 3] = 2 * (face < 3 ? y : x) - side;
      p = glm::normalize(p);
      const glm::vec3 point = p * (1 + std::sin(9 * p.x) * std::sin(7 * p.y + 5 * p.z) / 12);
      const auto at = static_cast<uint32_t>(mesh.vertexCount());
      const uint32_t up = at + side + 1;
      mesh.positions.insert(mesh.positions.end(), {point.x, point.y, point.z});
      Array<float>& uvs = mesh.attributes[0].values;
      uvs.insert(uvs.end(), {static_cast<float>(x) / side + face, static_cast<float>(y) / side});
      if (x < side && y < side) {
        mesh.indices.insert(mesh.indices.end(), {at, at + 1, up + 1, at, up + 1, up});
      }
    }
  }
  return meshes;
}

/// Parts vertices that lie in a plane of the axes by far less than any step, as sin(2 pi) does the
/// two sides of a globe's seam.
void addRoundingNoise(Mesh& mesh) {
  Mesh parted = flatShaded(mesh);
  for (size_t i = 0; i < parted.positions.size(); ++i) {
    const float* corner = &parted.positions[i / 9 * 9 + i % 3];
    const float side = corner[0] + corner[3] + corner[6];
    if (parted.positions[i] == 0) parted.positions[i] = std::copysign(1e-16F, side);
  }
  parted.attributes.clear();
  mesh = std::move(parted);
}

struct Cut {
  size_t triangles = 0;
  size_t open_edges = 0;
  double turns = 0;  ///< How many times it wraps the origin.
};

Cut cutFor(const Baked& baked, MbFloat3 eye, float threshold) {
  const auto shows = [&](const LodSphere& s) {
    return mbErrorShows(s.center, s.radius, s.error, eye, 0.01F, threshold);
  };
  Cut cut;
  std::map<std::pair<Point, Point>, int> edges;
  for (size_t m = 0; m < baked.data.lod.size(); ++m) {
    const LodRecord record = lodRecord(baked.file.pack(), baked.data.lod[m]);
    if (shows(record.own) || !shows(record.parent)) continue;
    baked.data.forEachTriangle(m, [&](auto... vertex) {
      const std::array corners = {std::bit_cast<Point>(baked.data.positions[vertex])...};
      for (size_t k = 0; k < 3; ++k) {
        const Point& from = corners[k];
        const Point& to = corners[(k + 1) % 3];
        if (from != to) edges[std::minmax(from, to)] += from < to ? 1 : -1;
      }
      // The solid angle, after Van Oosterom and Strackee (1983).
      const auto [a, b, c] = std::array{glm::normalize(toDouble(baked.data.positions[vertex]))...};
      cut.turns += std::atan2(glm::dot(a, glm::cross(b, c)),
                              1 + glm::dot(a, b) + glm::dot(b, c) + glm::dot(c, a)) /
                   (2 * std::numbers::pi);
      ++cut.triangles;
    });
  }
  for (const auto& edge : edges) cut.open_edges += edge.second != 0 ? 1 : 0;
  return cut;
}

}  // namespace

TEST_CASE("Random small scenes bake into sound, faithful packs") {
  // These have groups in which every collapse that is left would open a crack.
  std::vector<uint32_t> seeds = {771, 1880, 2110};
  for (uint32_t seed = 0; seed < seedCount(600); ++seed) seeds.push_back(seed);
  for (const uint32_t seed : seeds) {
    CAPTURE(seed);
    RandomScenes random(seed);
    const Scene scene = random.scene(seed % 10 == 0 ? 4000 : 300);
    checkBake(scene, random.options());
  }
}

TEST_CASE("Random small scenes bake soundly with a zone for each object") {
  for (uint32_t seed = 0; seed < seedCount(200); ++seed) {
    CAPTURE(seed);
    RandomScenes random(seed);
    const Scene scene = random.scene(seed % 10 == 0 ? 4000 : 300);
    checkBake(scene, random.options(), {.zone_weight = 1});
  }
}

TEST_CASE("Random scenes of several chunks bake soundly, to the same bytes on any threads") {
  for (uint32_t seed = 0; seed < seedCount(1); ++seed) {
    CAPTURE(seed);
    RandomScenes random(seed);
    Scene scene = random.scene(200'000);
    while (scene.meshes[0].triangleCount() < 40'000) scene = random.scene(200'000);
    BakeOptions options = random.options();
    options.effort = Effort::kNormal;
    checkBake(scene, options);
    const Array<uint8_t> parallel = bake(scene, options).pack;
    const ThreadLimit limit(1);
    const bool same_bytes = bake(scene, options).pack == parallel;
    CHECK(same_bytes);
  }
}

TEST_CASE("Every cut of a closed surface is closed and covers it once", "[unsanitized]") {
  for (uint32_t seed = 0; seed < seedCount(8); ++seed) {
    CAPTURE(seed);
    RandomScenes random(seed);
    std::vector<Mesh> meshes =
        ball(seed == 3 ? 64 : 8 + 2 * static_cast<int>(random.below(12)), 1 + seed % 3);
    for (Mesh& mesh : meshes) {
      if (seed % 4 == 1) mesh = flatShaded(mesh);
      if (seed % 6 == 3) addRoundingNoise(mesh);
      if (seed % 4 == 2) mesh = shuffled(mesh, seed);
    }
    const Scene scene = sceneOf(std::move(meshes));
    BakeOptions options;
    options.lod = true;
    options.max_vertices = random.pick({64U, 32U, 128U});
    options.max_triangles = random.pick({126U, 40U, 64U});
    options.position_step = random.pick({0.0F, 0.0F, 1e-3F, 0.05F});
    const Baked baked(scene, options);
    CHECK(verify(baked.file, &scene).empty());
    size_t fewest = SIZE_MAX;
    for (int view = 0; view < 8; ++view) {
      const MbFloat3 eye = {3 * random.number(), 3 * random.number(), random.number()};
      const float threshold = std::exp2(static_cast<float>(-view) * 1.3F + random.number());
      CAPTURE(view);
      const Cut cut = cutFor(baked, eye, threshold);
      CHECK(cut.open_edges == 0);
      CHECK(std::abs(cut.turns - 1) < 1e-6);
      fewest = std::min(fewest, cut.triangles);
    }
    CHECK(fewest < baked.file.info().source_triangles);
  }
}

}  // namespace meshbake::test
