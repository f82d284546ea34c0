// Random scenes like those of games, with parts that are worth simplifying, bake with LOD and pass
// verify. Those of inspect/property_test.cpp are mostly soup.

#include <catch2/catch_test_macros.hpp>
#include <glm/gtc/matrix_transform.hpp>

#include "base/matrix.hpp"
#include "fuzz/random_scene.hpp"
#include "meshbake/export.hpp"
#include "meshbake/threads.hpp"
#include "meshbake/verify.hpp"
#include "pipeline/bake.hpp"
#include "shapes/shapes.hpp"
#include "support/seeds.hpp"
#include "surfaces.hpp"

namespace meshbake::test {
namespace {

class RandomLevel {
 public:
  explicit RandomLevel(RandomScenes& random) : random_(random) {
    scene_.materials.resize(4);
    scene_.materials[1].double_sided = true;
    scene_.materials[2].alpha_mode = MB_ALPHA_MASK;
    scene_.materials[3].textures.push_back({"baseColor", "wall.png"});
    scene_.skins.push_back({"arm", {{"upper"}, {"lower", 0}}});
    for (uint32_t count = 2 + random.below(4); count > 0; --count) {
      (this->*random.pick({&RandomLevel::addProps, &RandomLevel::addTiles, &RandomLevel::addShells,
                           &RandomLevel::addHalves, &RandomLevel::addCharacter}))();
    }
  }

  [[nodiscard]] const Scene& scene() const { return scene_; }

 private:
  uint32_t side() { return 6 + random_.below(20); }

  /// Shifted, and perhaps turned, stretched or mirrored.
  glm::dmat4 somewhere() {
    const auto vector = [&] {
      return glm::dvec3{random_.number(), random_.number(), random_.number()};
    };
    glm::dmat4 matrix = glm::translate(glm::dmat4(1), 4.0 * vector());
    const double angle = random_.oneIn(2) ? 3 * random_.number() : 0;
    matrix = glm::rotate(matrix, angle, vector() + glm::dvec3(0, 2, 0));
    return glm::scale(
        matrix,
        random_.pick<glm::dvec3>({{1, 1, 1}, {1, 1, 1}, {0.1, 0.1, 0.1}, {-1, 1, 1}, {3, 1, 0.5}}));
  }

  /// `count` meshes that each have a run of its triangles.
  static std::vector<Mesh> cutUp(const Mesh& whole, size_t count) {
    std::vector<Mesh> parts(count, whole);
    for (size_t i = 0; i < count; ++i) {
      const auto at = [&](size_t part) {
        return whole.indices.data() + whole.triangleCount() * part / count * 3;
      };
      parts[i].indices.assign(at(i), at(i + 1));
    }
    return parts;
  }

  /// One object, of one to three materials, at each of the places.
  void addObject(const Mesh& whole, const std::vector<glm::dmat4>& places, bool skinned = false) {
    const auto first = static_cast<uint32_t>(scene_.meshes.size());
    const uint32_t material = random_.below(4);
    std::ranges::move(cutUp(whole, 1 + random_.below(3)), std::back_inserter(scene_.meshes));
    for (const glm::dmat4& place : places) {
      const auto node = static_cast<uint32_t>(scene_.nodes.size());
      const auto matrix = std::bit_cast<Matrix>(place);
      scene_.nodes.push_back({"", MB_NONE, matrix, random_.oneIn(20), random_.oneIn(10)});
      for (uint32_t mesh = first; mesh < scene_.meshes.size(); ++mesh) {
        scene_.instances.push_back(
            {"", mesh, (material + mesh) % 4, skinned ? 0 : MB_NONE, matrix, node, mesh - first});
      }
    }
  }

  void addProps() {
    const uint32_t across = side();
    Mesh mesh = random_.oneIn(3) ? leaves(8 * across, 0.1F) : torus(24, across, random_.oneIn(2));
    if (random_.oneIn(5)) mesh = flatShaded(mesh);
    std::vector<glm::dmat4> places(random_.pick({1U, 2U, 5U, 17U}));
    std::ranges::generate(places, [&] { return somewhere(); });
    addObject(mesh, places);
  }

  /// Copies of one square that meet at their edges.
  void addTiles() {
    const uint32_t cells = side();
    const float height = random_.pick({0.0F, 0.3F, 2.0F});
    const Mesh tile = surface(cells, cells, [&](float u, float v) {
      return Spot{{u, height * (u * (1 - u) + v * v * (1 - v)), 1 - v}, glm::vec2(u, v)};
    });
    const glm::dmat4 corner = somewhere();
    std::vector<glm::dmat4> places;
    for (uint32_t i = 2 + random_.below(8); i-- > 0;) {
      const glm::uvec3 cell(i % 3, 0, i / 3);
      places.push_back(glm::translate(corner, glm::dvec3(cell)));
    }
    addObject(tile, places);
  }

  /// One ball in another, close under it or far.
  void addShells() {
    const glm::dmat4 place = somewhere();
    const uint32_t columns = 2 * side();
    addObject(ball(columns, 1), {place});
    addObject(ball(columns, random_.pick({0.999F, 0.95F, 0.4F})), {place});
  }

  /// One surface as two objects.
  void addHalves() {
    const glm::dmat4 place = somewhere();
    const Mesh whole = random_.oneIn(2) ? terrain(side()) : torus(30, side(), true);
    for (const Mesh& half : cutUp(whole, 2)) addObject(half, {place});
  }

  /// Skinned, morphed or both.
  void addCharacter() {
    const uint32_t kind = random_.below(3);
    const uint32_t rows = side();
    const Mesh sheet = surface(rows + 5, rows, [&](float u, float v) {
      Spot spot = {{2 * u - 1, v * (1 - v), v}, glm::vec2(u, v)};
      if (kind != 0) spot.weight = glm::smoothstep(0.3F, 0.7F, u);
      if (kind != 1) spot.morph = glm::vec3(0, std::max(0.0F, 0.3F - std::abs(u - v)), 0);
      return spot;
    });
    addObject(sheet, {somewhere()}, kind != 0);
  }

  RandomScenes& random_;
  Scene scene_;
};

BakeOptions randomLodOptions(RandomScenes& random, uint32_t seed) {
  BakeOptions options;
  options.lod = true;
  options.compression = static_cast<Compression>(seed % 3);
  options.max_vertices = random.pick({64U, 64U, 32U, 128U});
  options.max_triangles = random.pick({126U, 40U, 64U});
  options.strategy = random.pick({Strategy::kGrow, Strategy::kGrow, Strategy::kScan});
  options.position_step = random.pick({0.0F, 0.0F, 0.0F, 0x1p-10F});
  options.lossless = random.oneIn(8);
  options.triangle_ids = random.oneIn(4);
  options.lock_borders = random.oneIn(4);
  options.page_size = random.pick({0U, 16384U});
  return options;
}

/// Loose triangles of many sizes, which crowd the corners of their box. Some boxes are flat, and
/// some have a spike so long that floats cannot tell the rest apart.
Mesh randomLitter(RandomScenes& random) {
  const glm::vec3 size(1, 1, random.pick({0.0F, 0.1F, 1.0F}));
  const auto somewhere = [&] {
    const float x = random.number();
    const float y = random.number();
    return glm::vec3(x, y, random.number());
  };
  Mesh mesh;
  for (uint32_t t = 100 + random.below(300); t > 0; --t) {
    const glm::vec3 centre = glm::clamp(2.0F * somewhere(), -0.97F, 0.97F);
    const float reach = random.pick({0.02F, 0.02F, 0.5F, 2.0F});
    for (const float share : {0.02F, 0.02F, reach}) {
      const glm::vec3 p = glm::clamp(centre + somewhere() * share, -1.0F, 1.0F) * size;
      mesh.indices.push_back(static_cast<uint32_t>(mesh.vertexCount()));
      mesh.positions.insert(mesh.positions.end(), {p.x, p.y, p.z});
    }
  }
  if (random.oneIn(3)) mesh.positions[0] = mesh.positions[1] = mesh.positions[2] = 1e12F;
  return mesh;
}

}  // namespace

TEST_CASE("Random litter thins out within its claims") {
  for (uint32_t seed = 0; seed < seedCount(60); ++seed) {
    CAPTURE(seed);
    RandomScenes random(seed);
    const Scene source = sceneOf({randomLitter(random)});
    const Baked baked = bakeLevels(source);
    CHECK(drawnTriangles(unpackScene(baked.file, kAnyError)) < drawnTriangles(source));
  }
}

TEST_CASE("Random levels bake with LOD into sound packs that simplify, on any threads") {
  // In these, a coarse step moves the border between two objects out of their boxes.
  std::vector<uint32_t> seeds = {160, 296};
  for (uint32_t seed = 0; seed < seedCount(24); ++seed) seeds.push_back(seed);
  size_t assemblies = 0;
  for (const uint32_t seed : seeds) {
    CAPTURE(seed);
    RandomScenes random(seed);
    const RandomLevel level(random);
    const BakeOptions options = randomLodOptions(random, seed);
    const Array<uint8_t> pack = bake(level.scene(), options).pack;
    const PackFile file(pack);
    INFO(file.info().settings);
    const MemoryBudget memory = {seed % 2 == 0 ? UINT64_MAX : 1, UINT64_MAX};
    for (const Finding& finding : verify(file, &level.scene(), memory))
      FAIL_CHECK(describe(finding));
    CHECK(drawnTriangles(unpackDistant(file, kAnyError)) < drawnTriangles(level.scene()));
    assemblies += file.info().cell_count > 0 ? 1 : 0;
    if (seed % 4 != 0) continue;
    const ThreadLimit limit(1);
    const bool same_bytes = bake(level.scene(), options).pack == pack;
    CHECK(same_bytes);
  }
  CHECK(2 * assemblies > seeds.size());
}

TEST_CASE("Random levels in small zones are sound, and the same under any budget", "[threads]") {
  size_t assemblies = 0;
  for (uint32_t seed = 0; seed < seedCount(16); ++seed) {
    CAPTURE(seed);
    RandomScenes random(seed);
    const RandomLevel level(random);
    BakeOptions options = randomLodOptions(random, seed);
    options.lod = seed % 4 != 3;
    const BakeMethod method = {.zone_weight = random.pick({1U, 1500U})};
    const Array<uint8_t> pack = bakeWith(method, level.scene(), options).pack;
    const PackFile file(pack);
    INFO(file.info().settings);
    for (const Finding& finding : verify(file, &level.scene())) FAIL_CHECK(describe(finding));
    assemblies += file.info().cell_count > 0 ? 1 : 0;

    options.memory = {.bytes = 1, .most_bytes = UINT64_MAX};
    Scene stored = level.scene();
    const auto shelf = std::make_shared<Shelf>(options.memory);
    for (Mesh& mesh : stored.meshes) shelveMesh(mesh, shelf);
    const bool same_bytes = bakeWith(method, stored, options).pack == pack;
    CHECK(same_bytes);
  }
  CHECK(assemblies > 0);
}

}  // namespace meshbake::test
