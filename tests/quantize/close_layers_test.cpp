// Gaps are measured here along rays, through every triangle of the source and of the pack.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <random>

#include "base/box_tree.hpp"
#include "meshbake/threads.hpp"
#include "meshbake/verify.hpp"
#include "placed.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::test {
namespace {

constexpr double kGap = 0.002;
const glm::dvec3 kUp(0, 1, 0);

struct Ray {
  glm::dvec3 from, along = kUp;
};

/// How far along the ray it meets triangles, within 50 units either way.
std::vector<double> hitsOf(const std::vector<WorldTriangle>& triangles, const Ray& ray) {
  std::vector<double> hits;
  for (const auto& [a, b, c] : triangles) {
    const glm::dvec3 solved = glm::inverse(glm::dmat3(b - a, c - a, -ray.along)) * (ray.from - a);
    if (solved.x >= 0 && solved.y >= 0 && solved.x + solved.y <= 1 && std::abs(solved.z) < 50) {
      hits.push_back(solved.z);
    }
  }
  std::ranges::sort(hits);
  return hits;
}

/// Rays up through a square, which `matrix` then moves.
std::vector<Ray> raysThrough(glm::dvec3 centre, double side,
                             const glm::dmat4& matrix = glm::dmat4(1)) {
  std::vector<Ray> rays;
  for (int i = 0; i < 25; ++i) {
    const glm::dvec3 offset(std::fmod(0.3137 + i * 0.61803, 1) - 0.5, 0, (i + 0.45) / 25 - 0.5);
    rays.push_back(
        {matrix * glm::dvec4(centre + offset * (0.9 * side), 1), matrix * glm::dvec4(kUp, 0)});
  }
  return rays;
}

void checkGaps(const Scene& scene, const std::vector<Ray>& rays, size_t layers = 2) {
  const Baked baked(scene);
  const auto before = worldTriangles(scene);
  const auto after = worldTriangles(scene, &baked);
  double worst = 0;
  for (const Ray& ray : rays) {
    const std::vector<double> source = hitsOf(before, ray);
    const std::vector<double> packed = hitsOf(after, ray);
    REQUIRE(source.size() == layers);
    REQUIRE(packed.size() == layers);
    for (size_t i = 1; i < layers; ++i) {
      const double gap = source[i] - source[i - 1];
      // Each keeps its place too, so they have not swapped.
      worst = std::max({worst, std::abs((packed[i] - packed[i - 1]) / gap - 1),
                        std::abs(packed[i] - source[i]) / gap / 4});
    }
  }
  CHECK(worst <= 0.25);
  CHECK(verify(baked.file, &scene).empty());
}

double hills(double x, double z) {
  return 3 * std::sin(x / 90) * std::cos(z / 70);
}

/// A kilometre of hills, of which `part` is the low corner and the side, in quads.
Mesh hillPatch(uint32_t quads, glm::uvec3 part, double lift) {
  return sheet(part.z, part.z, [&](double u, double v) {
    const double x = (part.x + u * part.z) * 1000 / quads - 500;
    const double z = (part.y + v * part.z) * 1000 / quads - 500;
    return glm::dvec3(x, hills(x, z) + lift, z);
  });
}

Scene mergedIf(bool merged, std::vector<Mesh> meshes) {
  for (; merged && meshes.size() > 1; meshes.pop_back()) append(meshes[0], meshes.back());
  return sceneOf(meshes);
}

/// A dense ground with a flap over `quads` of it each way, which shares its vertices at one end.
Mesh groundWithFlap(double height, double lift, uint32_t quads) {
  constexpr uint32_t kSide = 64;
  constexpr uint32_t kHinge = 24 * (kSide + 1) + 40;  // At (125, -125).
  constexpr double kQuad = 1000.0 / kSide;
  Mesh ground = level({0, height, 0}, 1000, kSide);
  const size_t first = ground.vertexCount();
  append(ground, sheet(quads, quads, [&](double u, double v) {
           return glm::dvec3(125 + u * quads * kQuad, height + (v > 0 ? lift : 0),
                             -125 + v * quads * kQuad);
         }));
  for (uint32_t& index : ground.indices) {
    if (index >= first && index <= first + quads) index += kHinge - first;
  }
  return ground;
}

bool breaksLayers(const Baked& baked, const Scene& source) {
  return std::ranges::count(verify(baked.file, &source), Rule::kSourceLayers, &Finding::rule) > 0;
}

}  // namespace

TEST_CASE("Decals keep their gaps over a level, tilted or upright ground") {
  const uint32_t quads = GENERATE(1U, 40U);
  const bool merged = GENERATE(false, true);
  const glm::dmat4 tilt = turn(GENERATE(0.0, 0.4, 1.5707963), {1, 0.2, 0.3});
  const glm::dvec3 at(31.3, 0.011, -17.7);
  std::vector meshes = {level({0, at.y, 0}, 1000, quads), level(at + kGap * kUp, 4),
                        level(at + 2 * kGap * kUp, 3, 2)};
  for (Mesh& mesh : meshes) transform(mesh, tilt);
  CAPTURE(quads, merged);
  checkGaps(mergedIf(merged, meshes), raysThrough(at, 3, tilt), 3);
}

TEST_CASE("A decal keeps its gap under another matrix, and at each of its instances") {
  const glm::dmat4 tilt = translation({4e6, 70, -3e6}) * turn(0.7, {1, 2, 3});
  const glm::dvec3 stretch = GENERATE(glm::dvec3(1), glm::dvec3(-500, 1, 20));
  Scene scene = sceneOf({level({0, 0.011, 0}, 1000, 40), level({0, 0, 0}, 2, 3)});
  transform(scene.meshes[0], scaling(1.0 / stretch));
  scene.instances[0].matrix = toMatrix(tilt * scaling(stretch));
  scene.instances.resize(6, scene.instances[1]);
  std::vector<Ray> rays;
  for (int i = 1; i < 6; ++i) {
    const glm::dmat4 place = tilt * translation({i * 71.3, 0.011 + kGap, i * -33.1}) * turn(i, kUp);
    scene.instances[i].matrix = toMatrix(place);
    std::ranges::copy(raysThrough({}, 2, place), std::back_inserter(rays));
  }
  checkGaps(scene, rays);
}

TEST_CASE("A decal on a dense terrain keeps its gap, and costs few exact vertices") {
  const glm::uvec3 part(70, 31, GENERATE(1U, 5U));
  const Scene scene =
      mergedIf(GENERATE(false, true), {hillPatch(100, {0, 0, 100}, 0), hillPatch(100, part, kGap)});
  const double side = 10.0 * part.z;
  checkGaps(scene, raysThrough({200 + side / 2, 0, -190 + side / 2}, side));
  const Baked baked(scene);
  const float step = baked.file.pack().meshes()[0].position_step;
  CHECK(std::ranges::count_if(baked.data.positions,
                              [&](MbFloat3 p) { return std::fmod(p.y, step) != 0; }) < 400 + 150);
}

TEST_CASE("A flap that is welded onto a dense ground keeps its gap") {
  const uint32_t quads = GENERATE(2U, 3U);
  Mesh mesh = groundWithFlap(0.011, kGap, quads);
  const int form = GENERATE(0, 1, 2);
  if (form == 1) mesh = flatShaded(mesh);
  if (form == 2) mesh = shuffled(mesh, 1);
  CAPTURE(quads, form);
  checkGaps(sceneOf({mesh}), raysThrough({140, 0, -102}, 14));
}

TEST_CASE("verify finds a welded flap that a pack has flattened") {
  // The flap of the pack lies two steps up, as one a step and a half up would if it were rounded.
  const Baked baked(sceneOf({groundWithFlap(0, 0x1p-6, 2)}));
  CHECK(!breaksLayers(baked, sceneOf({groundWithFlap(0, 0.015, 2)})));
  CHECK(breaksLayers(baked, sceneOf({groundWithFlap(0, 0.012, 2)})));
}

TEST_CASE("A thin double wall keeps its thickness all over") {
  Mesh inner = hillPatch(50, {0, 0, 50}, -kGap);
  std::ranges::reverse(inner.indices);
  Scene scene = mergedIf(true, {hillPatch(50, {0, 0, 50}, 0), inner});
  if (GENERATE(false, true)) scene.meshes[0] = shuffled(scene.meshes[0], 1);
  checkGaps(scene, raysThrough({}, 1000));
}

TEST_CASE("A thin plate in a large mesh keeps its thickness and its gap") {
  const Mesh plate = box({10, 0.013F, 10}, {14, 0.015F, 14});
  checkGaps(mergedIf(true, {flatShaded(level({0, 0.011, 0}, 1000, 40)), plate}),
            raysThrough({12, 0, 12}, 4), 3);
}

TEST_CASE("Sheets that overlap only at their corners keep their gap") {
  Scene scene = sceneOf({level({0, 0.011, 0}, 600), level({590, 0.011 + kGap, 590}, 600)});
  for (Mesh& mesh : scene.meshes) transform(mesh, turn(0.3, {1, 0, 1}));
  checkGaps(scene, raysThrough({295, 0, 295}, 10, turn(0.3, {1, 0, 1})));
}

TEST_CASE("A sliver keeps its gap to a triangle that is 10^45 times as wide") {
  Mesh mesh;
  mesh.positions = {0, 0, 0, 1, 0, 0, 1, 1e-33F, 0, 0, 1e-6F, 1e-4F, 0, -1e12F, 0, 1e18F, 0, 0};
  mesh.indices = {0, 1, 2, 3, 4, 5};
  const Scene scene = sceneOf({mesh});
  CHECK_FALSE(breaksLayers(Baked(scene), scene));
}

TEST_CASE("A ray that passes 10^18 widths beside a sliver measures no gap to it") {
  Mesh sliver;
  sliver.positions = {0, 0, 0, 1, 0, 0, 0, 0, 1e-12F};
  sliver.indices = {0, 1, 2};
  // The ray starts at the centre of one of the ground's triangles.
  const glm::dvec3 start(1e6, 3e6, GENERATE(1e6, -1e6));
  std::vector meshes = {sliver, level(start + glm::dvec3(1e12, 0, -1e12) / 6.0, 1e12)};
  for (Mesh& mesh : meshes) transform(mesh, turn(0.7, {1, 0.2, 0.9}));
  const Scene scene = sceneOf(meshes);
  CHECK_FALSE(breaksLayers(Baked(scene), scene));
}

TEST_CASE("A decal in its ground's plane does not sink") {
  const glm::dmat4 tilt = turn(GENERATE(0.0, 0.4), {1, 0.2, 0.3});
  const double side = GENERATE(4, 400);
  Scene scene = sceneOf(
      {level({0, 0.011, 0}, 1000, GENERATE(1U, 40U)), level({31.3, 0.011, -17.7}, side, 3)});
  for (Mesh& mesh : scene.meshes) transform(mesh, tilt);
  const Baked baked(scene);
  const auto triangles = worldTriangles(scene, &baked);
  for (const Ray& ray : raysThrough({31.3, 0, -17.7}, side, tilt)) {
    const std::vector<double> hits = hitsOf(triangles, ray);
    CHECK(hits.at(1) - hits.at(0) < 5e-5);
  }
}

TEST_CASE("Among too many instances to search all over, each decal is still found") {
  Scene scene = sceneOf({level({0, 0.0111, 0}, 100, 30), level({}, 2)});
  for (int i = 1; i < 700; ++i) scene.instances.emplace_back().matrix[12] = 100 * i;
  scene.instances[1].matrix = toMatrix(translation({69'912.3, 0.0113, 7.7}));
  const Baked baked(scene);
  CHECK(verify(baked.file, &scene).empty());
  scene.instances = {scene.instances.back(), scene.instances[1]};
  const std::vector<double> hits = hitsOf(worldTriangles(scene, &baked), {{69'912.5, 0, 7.4}});
  CHECK(std::abs(hits.at(1) - hits.at(0) - 0.0002) < 0.00005);
}

TEST_CASE("A pile of layers too deep to search keeps every position") {
  Mesh pile;
  for (int i = 0; i < 6000; ++i) append(pile, level({0, 0.011 + 1e-6 * i, 0}, 1000.3));
  const Scene scene = sceneOf({pile});
  const Baked baked(scene);
  CHECK((sorted(baked.triangles()) == sorted(trianglesOf(pile))));
}

TEST_CASE("Layers give the same bytes on any number of threads", "[threads]") {
  const Scene scene = sceneOf({hillPatch(60, {0, 0, 60}, 0), hillPatch(60, {9, 9, 30}, kGap)});
  const Array<uint8_t> first = bake(scene, {}).pack;
  const ThreadLimit limit(1);
  CHECK((bake(scene, {}).pack == first));
}

TEST_CASE("verify finds layers that a pack has flattened, swapped or parted") {
  const uint32_t quads = GENERATE(1U, 40U);
  const bool merged = GENERATE(false, true);
  const auto with_decal_at = [&](double y) {
    return mergedIf(merged, {level({}, 1000, quads), level({31, y, -17}, 400)});
  };
  // All of these lie on the grid, and a source within half a step of one would round to it.
  const Baked flat(with_decal_at(0));
  CHECK(!breaksLayers(flat, with_decal_at(0)));
  CHECK(breaksLayers(flat, with_decal_at(kGap)));
  CHECK(breaksLayers(flat, with_decal_at(-kGap)));
  const Baked parted(with_decal_at(0x1p-7));
  CHECK(!breaksLayers(parted, with_decal_at(0.0070)));
  CHECK(breaksLayers(parted, with_decal_at(0.0050)));

  BakeOptions options;
  options.position_step = 0x1p-7;
  CHECK(!breaksLayers(Baked(with_decal_at(kGap), options), with_decal_at(kGap)));
}

TEST_CASE("A box tree finds the boxes that overlap, however they are spread") {
  const float spread = GENERATE(0.0F, 1.0F, 60.0F);
  std::mt19937 random(1);
  const auto any = [&] { return std::uniform_real_distribution(0.0F, 1.0F)(random); };
  std::vector<Box4> boxes(GENERATE(1, 5, 17, 9000));
  for (Box4& box : boxes) {
    const float scale = std::exp2(spread * any());
    box.add(Float4{any(), any(), any(), 0} * (spread > 0 ? scale : 0));
    box.add(box.low + Float4{any(), any(), any(), 0} * (scale / 8));
  }
  const BoxTree tree(boxes);
  for (size_t i = 0; i < boxes.size(); i += 97) {
    std::vector<uint32_t> expected;
    for (uint32_t k = 0; k < boxes.size(); ++k) {
      if (overlap(boxes[i], boxes[k])) expected.push_back(k);
    }
    std::vector<uint32_t> found;
    uint64_t work = 0;
    tree.search(boxes[i], work, [&](uint32_t k) { return found.push_back(k), true; });
    std::ranges::sort(found);
    CHECK((found == expected));
  }
}

}  // namespace meshbake::test
