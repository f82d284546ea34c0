#include "verify/placed_surface.hpp"

#include <algorithm>

#include "base/matrix.hpp"

namespace meshbake {

Sheet::Sheet(const UnpackedPack& unpacked, uint32_t index, std::span<const uint32_t> chosen)
    : mesh(index) {
  Array<Box4> boxes;
  for (const uint32_t meshlet : chosen) {
    unpacked.forEachTriangle(meshlet, [&](uint32_t a, uint32_t b, uint32_t c) {
      triangles.push_back({a, b, c});
      meshlets.push_back(meshlet);
      WideBox own;
      for (const uint32_t vertex : {a, b, c}) own.add(toDouble(unpacked.positions[vertex]));
      boxes.push_back(boxAround(own));
      box.add(own);
    });
  }
  tree = BoxTree(boxes);
}

PlacedSurface::PlacedSurface(std::vector<PlacedSheet> sheets) : sheets_(std::move(sheets)) {
  std::erase_if(sheets_, [](const PlacedSheet& placed) { return placed.sheet->triangles.empty(); });
  Array<Box4> boxes;
  for (const PlacedSheet& placed : sheets_) {
    WideBox own;
    for (int i = 0; i < 8; ++i) own.add(placed.matrix * glm::dvec4(placed.sheet->box.corner(i), 1));
    boxes.push_back(boxAround(own));
    box_.add(own);
    inverses_.push_back(glm::inverse(glm::dmat3(placed.matrix)));
  }
  tree_ = BoxTree(boxes);
}

double distanceSquared(const glm::dmat3& corners, const glm::dmat3x2& more) {
  const auto product = [&](glm::dvec3 a, glm::dvec3 b) {
    return glm::dot(corners * a, corners * b) + glm::dot(more * a, more * b);
  };
  const glm::dmat3 unit(1);
  const glm::dvec3 ab = unit[1] - unit[0];
  // At right angles to ab, which keeps a needle's digits.
  const glm::dvec3 across =
      unit[2] - unit[0] - ab * (product(ab, unit[2] - unit[0]) / product(ab, ab));
  glm::dvec3 inside = unit[0];
  for (const glm::dvec3& way : {ab, across})
    inside -= way * (product(inside, way) / product(way, way));
  double nearest =
      inside.x >= 0 && inside.y >= 0 && inside.z >= 0 ? product(inside, inside) : kInfinity;
  for (int k = 0; k < 3; ++k) {
    const glm::dvec3 edge = unit[(k + 1) % 3] - unit[k];
    const double along = -product(unit[k], edge);
    const glm::dvec3 point =
        unit[k] + edge * (along > 0 ? std::min(along / product(edge, edge), 1.0) : 0);
    nearest = std::min(nearest, product(point, point));
  }
  return nearest;
}

}  // namespace meshbake
