#include "support/triangles.hpp"

#include <algorithm>

namespace meshbake::test {
namespace {

Triangle least(const Point& a, const Point& b, const Point& c) {
  return std::min({Triangle{a, b, c}, Triangle{b, c, a}, Triangle{c, a, b}});
}

}  // namespace

std::vector<Triangle> Baked::triangles(uint32_t mesh) const {
  std::vector<Triangle> found;
  const UnpackedMesh& run = data.meshes.at(mesh);
  for (uint32_t m = run.first_meshlet; m < run.first_meshlet + run.meshlet_count; ++m) {
    if (!data.isSource(m)) continue;
    const auto at = [&](uint32_t i) {
      const MbFloat3 p = data.positions[data.corner(data.meshlets[m], i)];
      return Point{p.x, p.y, p.z};
    };
    for (uint32_t i = 0; i < 3 * data.meshlets[m].primCount; i += 3) {
      found.push_back(least(at(i), at(i + 1), at(i + 2)));
    }
  }
  return found;
}

std::vector<Triangle> trianglesOf(const Mesh& mesh) {
  const auto at = [&](size_t i) {
    const float* p = &mesh.positions[size_t{3} * mesh.indices[i]];
    return Point{p[0], p[1], p[2]};
  };
  std::vector<Triangle> found;
  for (size_t i = 0; i < mesh.indices.size(); i += 3)
    found.push_back(least(at(i), at(i + 1), at(i + 2)));
  return found;
}

std::vector<Triangle> sorted(std::vector<Triangle> triangles) {
  std::ranges::sort(triangles);
  return triangles;
}

}  // namespace meshbake::test
