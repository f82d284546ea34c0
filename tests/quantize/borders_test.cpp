#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <set>

#include "mesh/open_border.hpp"
#include "mesh/pieces.hpp"
#include "shapes/shapes.hpp"

namespace meshbake::test {
namespace {

std::vector<BorderVertex> borderOf(const Mesh& mesh, unsigned threads = 1) {
  Array<SeamVertex> seams;
  return findOpenBorder(mesh, sliceMesh(mesh, threads), seams);
}

}  // namespace

TEST_CASE("An open border leaves out seams") {
  CHECK(borderOf(torus(12, 9, true)).empty());
  CHECK(borderOf(terrain(5)).size() == 20);
  std::set<uint32_t> points;
  for (const BorderVertex& open : borderOf(flatShaded(terrain(5)))) points.insert(open.point);
  CHECK(points.size() == 20);
}

TEST_CASE("A mesh has the same borders and pieces in any number of slices", "[threads]") {
  Mesh mesh = terrain(300);
  std::vector<uint32_t> starts = {0};
  for (const Mesh& more : {torus(500, 400), fan(50), terrain(250)}) {
    starts.push_back(static_cast<uint32_t>(mesh.triangleCount()));
    append(mesh, more);
  }
  // The first piece then begins with a triangle that lies in two slices.
  const size_t last_of_first = size_t{3} * starts[1] - 1;
  mesh.indices[0] = mesh.indices[last_of_first];
  const std::vector<BorderVertex> border = borderOf(mesh);
  for (const unsigned threads : {1, 4, 5}) {
    const std::vector<Slice> slices = sliceMesh(mesh, threads);
    CHECK(slices.size() == threads);
    CHECK(Pieces(mesh, slices).starts() == starts);
    CHECK(std::ranges::equal(border, borderOf(mesh, threads), [](const auto& a, const auto& b) {
      return a.vertex == b.vertex && a.point == b.point && a.balance == b.balance;
    }));
  }
  CHECK(sliceMesh(shuffled(mesh, 1), 5).size() == 1);
}

}  // namespace meshbake::test
