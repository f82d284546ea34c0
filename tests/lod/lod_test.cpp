#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>

#include "mesh/patch.hpp"
#include "meshbake/export.hpp"
#include "shapes/shapes.hpp"
#include "surfaces.hpp"

namespace meshbake::test {
namespace {

Baked bakeLod(std::vector<Mesh> meshes) {
  return bakeLevels(sceneOf(std::move(meshes)));
}

double areaOf(const Mesh& mesh) {
  double area = 0;
  for (size_t t = 0; t < mesh.triangleCount(); ++t) {
    const SourceTriangle triangle(mesh, t);
    area += std::sqrt(lengthSquared(cross(triangle.b - triangle.a, triangle.c - triangle.a))) / 2;
  }
  return area;
}

}  // namespace

TEST_CASE("Smooth, seamed, flat-shaded, open and loose meshes all reduce to a few meshlets") {
  const Mesh mesh = GENERATE(torus(80, 50), torus(80, 50, true), flatShaded(torus(60, 40)),
                             terrain(60), leaves(3000, 0.02F));
  CAPTURE(mesh.name, mesh.attributes.size());
  const Baked baked = bakeLod({mesh});
  CHECK(selectMeshlets(baked.file.pack(), baked.data, 0, kAnyError).size() <= 3);
  CHECK(baked.file.info().counts.triangles <= mesh.triangleCount() * 21 / 10);
}

TEST_CASE("Foliage thins out and keeps its area") {
  const Mesh foliage = leaves(4000, 0.01F);
  const Baked baked = bakeLod({foliage});
  size_t fewest = foliage.triangleCount();
  for (double error = 0.004; fewest > foliage.triangleCount() / 10; error *= 2) {
    const Mesh cut = unpackScene(baked.file, error).meshes.at(0);
    CAPTURE(error, cut.triangleCount());
    CHECK(std::abs(areaOf(cut) / areaOf(foliage) - 1) < 0.15);
    REQUIRE(error < 2);
    fewest = cut.triangleCount();
  }
}

TEST_CASE("A sheet with each triangle stored both ways round reduces, and gets no holes") {
  Mesh sheet = terrain(60);
  Mesh back = sheet;
  std::ranges::reverse(back.indices);
  append(sheet, back);
  const Baked baked = bakeLod({sheet});
  const Mesh cut = unpackScene(baked.file, GENERATE(0.05, 0.1)).meshes.at(0);
  CHECK(cut.triangleCount() < sheet.triangleCount() / 2);
  const std::vector<Triangle> triangles = trianglesOf(cut);
  size_t holes = 0;
  for (int i = 0; i < 900; ++i) {
    const double x = 0.1013 + 0.027 * (i % 30);
    const double z = 0.1007 + 0.027 * std::floor(i / 30.0);
    const auto inside = [&](const Point& p, const Point& q) {
      return (q[0] - p[0]) * (z - p[2]) <= (q[2] - p[2]) * (x - p[0]);
    };
    holes += std::ranges::none_of(triangles, [&](const Triangle& t) {
      return inside(t[0], t[1]) && inside(t[1], t[2]) && inside(t[2], t[0]);
    });
  }
  CHECK(holes == 0);
}

TEST_CASE("Many copies of one surface in one place reduce like one") {
  const Mesh one = terrain(22);
  Mesh stack = one;
  for (int i = 1; i < 40; ++i) append(stack, one);
  CHECK(drawnTriangles(unpackScene(bakeLod({stack}).file, kAnyError)) < 100);
}

TEST_CASE("The hierarchy finds just the groups that a scan finds, and the pages that they need",
          "[unsanitized]") {
  const Baked baked = bakeLod({torus(220, 160)});
  const Pack& pack = baked.file.pack();
  const std::array<float, 4> plane = {1, 0, 0, -0.5F};
  const MbView view = {
      {1.5F, 0.3F, 0}, 0.01F, GENERATE(0.0F, 1e-3F, 1e-2F, 10.0F), plane.data(), 1};
  std::vector<uint32_t> expected;
  for (uint32_t g = 0; g < pack.groups().size(); ++g) {
    const MbGroup& group = pack.groups()[g];
    if (mbErrorShows(group.center, group.radius, group.error, view.eye, 0.01F, view.threshold) &&
        !mbPlaneCulls(group.center, group.radius, {1, 0, 0}, -0.5F)) {
      expected.push_back(g);
    }
  }
  std::vector<uint32_t> found(mbSelectGroups(pack.get(), 0, &view, nullptr, 0));
  mbSelectGroups(pack.get(), 0, &view, found.data(), static_cast<uint32_t>(found.size()));
  std::ranges::sort(found);
  CHECK(found == expected);

  std::vector<uint8_t> needed(pack.pages().size());
  mbMarkPages(pack.get(), 0, &view, needed.data());
  std::vector<uint8_t> closure(needed.size());
  for (const uint32_t g : expected) closure[pack.groups()[g].page] = 1;
  for (size_t p = closure.size(); p-- > 0;) {
    const MbPage& page = pack.pages()[p];
    for (uint32_t i = 0; i < page.dependency_count && closure[p] != 0; ++i) {
      closure[pack.info().dependencies[page.first_dependency + i]] = 1;
    }
  }
  CHECK(needed == closure);
  if (view.threshold == 10) CHECK(std::ranges::count(needed, 1) == 1);
}

}  // namespace meshbake::test
