// A cut is within the error that it claims, in all that a viewer can see move; and verify finds one
// that is not.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numbers>

#include "mesh/patch.hpp"
#include "meshbake/export.hpp"
#include "meshbake/verify.hpp"
#include "shapes/shapes.hpp"
#include "surfaces.hpp"

namespace meshbake::test {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr float kTurn = 2 * std::numbers::pi_v<float>;

/// Points all over the unit square, none on a line of a grid.
template <class Visit>
void forEachProbe(const Visit& visit) {
  for (int i = 1; i <= 200; ++i)
    visit(glm::fract(glm::dvec2(0.7548776662, 0.5698402910) * static_cast<double>(i)));
}

Scene mirroredTexture() {
  return sceneOf({surface(48, 48, [](float u, float v) {
    return Spot{{u, v, 0.01F * std::sin(7 * u) * std::cos(5 * v)},
                glm::vec2(std::abs(2 * u - 1), v)};
  })});
}

Scene bumpMorph() {
  return sceneOf({surface(40, 40, [](float u, float v) {
    const float off = glm::length(glm::vec2(u, v) - 0.5F) / 0.1F;
    return Spot{{u, v, 0}, {}, glm::vec3(0, 0, 0.3F * std::exp(-off * off))};
  })});
}

/// A tube along y that bends at 1.
Scene elbow() {
  Scene scene = sceneOf({surface(16, 60, [](float u, float v) {
    const float angle = u < 1 ? kTurn * u : 0;
    return Spot{{0.1F * std::cos(angle), 2 * v, -0.1F * std::sin(angle)},
                {},
                {},
                std::clamp((v - 0.4F) / 0.2F, 0.0F, 1.0F)};
  })});
  scene.skins.push_back({"arm", {{"upper"}, {"lower", 0}}});
  scene.skins[0].joints[1].inverse_bind[13] = -1;
  scene.instances[0].skin = 0;
  return scene;
}

/// Lets `plant` change each vertex above level 0, and returns what verify then says.
template <class Plant>
std::string findingAfter(const Scene& scene, MbSemantic semantic, const Plant& plant) {
  Baked baked = bakeLevels(scene);
  const Pack& pack = baked.file.pack();
  auto* values = const_cast<float*>(attributeValues(pack, baked.data, 0, semantic).data());
  std::vector<bool> finest(baked.data.positions.size());
  for (size_t m = 0; m < baked.data.meshlets.size(); ++m) {
    for (const uint32_t v : baked.data.vertices(baked.data.meshlets[m]))
      finest[v] = finest[v] || baked.data.isSource(m);
  }
  for (size_t v = 0; v < finest.size(); ++v) {
    if (!finest[v]) plant(values + v * mbComponentCount(semantic));
  }
  const std::vector<Finding> findings = verify(pack, baked.data, &scene);
  return findings.size() == 1 && findings[0].rule == Rule::kLodError ? findings[0].message : "";
}

}  // namespace

TEST_CASE(
    "A floor that takes its colours from a palette keeps them, but within the error of a seam") {
  const auto color = [](glm::dvec2 p) {
    return (static_cast<int>(p.x * 4) + static_cast<int>(p.y * 4)) % 2 == 0 ? 0.1F : 0.15F;
  };
  Mesh floor;
  for (int cell = 0; cell < 32 * 32; ++cell) {
    const glm::vec2 low = glm::ivec2(cell % 32, cell / 32);
    const Mesh tile = surface(1, 1, [&](float u, float v) {
      return Spot{{(low + glm::vec2(u, v)) / 32.0F, 0},
                  glm::vec2(color((low + 0.5F) / 32.0F), 0.06F)};
    });
    if (cell == 0) floor = tile;
    if (cell > 0) append(floor, tile);
  }
  const Baked baked = bakeLevels(sceneOf({floor}));
  CHECK(drawnTriangles(unpackScene(baked.file, 0.02)) < floor.triangleCount() / 8);
  for (const double claim : claimsOf(baked)) {
    const Scene cut = unpackScene(baked.file, claim);
    forEachProbe([&](glm::dvec2 p) {
      const glm::dvec2 to_seam = glm::abs(p * 4.0 - glm::round(p * 4.0)) / 4.0;
      if (std::min(to_seam.x, to_seam.y) <= claim) return;
      CAPTURE(claim, p.x, p.y);
      REQUIRE(std::abs(look(cut, {p, 1}, {0, 0, -1}).value().uv.x - color(p)) < 1e-3);
    });
  }
}

TEST_CASE("A mirrored texture slides no farther than the claim") {
  const Baked baked = bakeLevels(mirroredTexture());
  for (const double claim : claimsOf(baked)) {
    const Scene cut = unpackScene(baked.file, claim);
    forEachProbe([&](glm::dvec2 p) {
      const std::optional<RayHit> hit = look(cut, {p, 1}, {0, 0, -1});
      CAPTURE(claim, p.x, p.y);
      REQUIRE((hit ? glm::length(glm::dvec2(hit->uv.x / 2 - std::abs(p.x - 0.5), hit->uv.y - p.y))
                   : std::min({p.x, p.y, 1 - p.x, 1 - p.y})) <= claim);
    });
  }
}

TEST_CASE("A flat sheet keeps the triangles that a morph target needs, and loses the others") {
  const Scene source = bumpMorph();
  Scene cut = unpackScene(bakeLevels(source).file, 0.03);
  Mesh& mesh = cut.meshes.at(0);
  CHECK(mesh.triangleCount() < source.meshes[0].triangleCount() / 2);
  float peak = 0;
  for (size_t v = 0; v < mesh.vertexCount(); ++v)
    peak = std::max(peak, mesh.attributes.at(0).values[3 * v + 2]);
  CHECK(peak >= 0.3 - 0.03);
}

TEST_CASE("An elbow keeps edge loops where it bends, and loses them where it is rigid") {
  const Scene cut = unpackScene(bakeLevels(elbow()).file, 0.03);
  std::array<size_t, 2> counts = {};
  for (size_t v = 0; v < cut.meshes.at(0).vertexCount(); ++v) {
    const float off = std::abs(sourcePosition(cut.meshes[0], v).y - 1);
    if (off < 0.9F) ++counts[off <= 0.21F ? 1 : 0];
  }
  CHECK(counts[1] >= 40);
  CHECK(counts[0] < counts[1]);
}

TEST_CASE("An inner shell stays hidden at every level") {
  const Baked baked = bakeLevels(partsOf({ball(64, 1), ball(60, 0.99F)}, GENERATE(true, false)));
  for (const double claim : claimsOf(baked)) {
    const Scene cut =
        GENERATE(true, false) ? unpackDistant(baked.file, claim) : unpackScene(baked.file, claim);
    forEachProbe([&](glm::dvec2 p) {
      const double y = 2 * p.y - 1;
      const glm::dvec3 out(std::cos(kTurn * p.x) * std::sqrt(1 - y * y), y,
                           std::sin(kTurn * p.x) * std::sqrt(1 - y * y));
      CAPTURE(claim, p.x, p.y);
      REQUIRE(look(cut, out * 5.0, -out).value().material == 0);
    });
  }
  CHECK(drawnTriangles(unpackScene(baked.file, kAnyError)) < 300);
}

TEST_CASE("verify finds each kind of error that is larger than its claim") {
  CHECK_THAT(findingAfter(mirroredTexture(), MB_UV, [](float* uv) { uv[1] += 0.05F; }),
             ContainsSubstring("looks like it"));
  CHECK_THAT(findingAfter(bumpMorph(), MB_MORPH_POSITION, [](float* move) { move[2] = 0; }),
             ContainsSubstring("under morph target 0"));
  CHECK_THAT(findingAfter(elbow(), MB_WEIGHTS,
                          [](float* weights) {
                            weights[0] = std::round(weights[0]), weights[1] = 1 - weights[0];
                          }),
             ContainsSubstring("joint \"lower\" bent"));

  const Scene source = sceneOf({torus(60, 40)});
  const Baked baked = bakeLevels(source);
  for (const MbGroup& group : baked.file.pack().groups()) const_cast<MbGroup&>(group).error /= 8;
  const std::vector<Finding> findings = verify(baked.file.pack(), baked.data, &source);
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].rule == Rule::kLodError);
}

TEST_CASE("verify finds a part that a cut has lost") {
  const Scene source = partsOf({ball(40, 1), box({3, 0, 0}, {4, 1, 1})}, true);
  Baked baked = bakeLevels(source);
  // The box's coarse triangles shrink to its corner, which is still on the source.
  const UnpackedMesh& run = baked.data.meshes[1];
  for (uint32_t m = run.first_meshlet; m < run.first_meshlet + run.meshlet_count; ++m) {
    const MbMeshletDesc& meshlet = baked.data.meshlets[m];
    if (!baked.data.isSource(m))
      std::fill_n(&baked.data.primitive_indices[meshlet.primBegin], 3 * meshlet.primCount, 0);
  }
  const std::vector<Finding> findings = verify(baked.file.pack(), baked.data, &source);
  REQUIRE(findings.size() == 1);
  CHECK_THAT(findings[0].message, ContainsSubstring("the cut that stands for it"));
}

}  // namespace meshbake::test
