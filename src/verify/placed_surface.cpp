#include "verify/placed_surface.hpp"

#include <algorithm>

#include "base/matrix.hpp"

namespace meshbake {

Sheet::Sheet(const UnpackedPack& unpacked, uint32_t index, std::span<const uint32_t> chosen)
    : mesh(index) {
  size_t count = 0;
  for (const uint32_t meshlet : chosen) count += unpacked.meshlets[meshlet].primCount;
  triangles.reserve(count);
  meshlets.reserve(count);
  Array<Box4> boxes;
  boxes.reserve(count);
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

namespace {

/// A point with two further dimensions.
struct TexturedPoint {
  glm::dvec3 place;
  glm::dvec2 more;

  TexturedPoint operator-(const TexturedPoint& b) const { return {place - b.place, more - b.more}; }
  TexturedPoint operator*(double factor) const { return {place * factor, more * factor}; }
};

double dot(const TexturedPoint& a, const TexturedPoint& b) {
  return dot(a.place, b.place) + dot(a.more, b.more);
}

template <class Point>
double squareToTriangle(const std::array<Point, 3>& corners) {
  const Point ab = corners[1] - corners[0];
  const Point ac = corners[2] - corners[0];
  // At right angles to ab, which keeps a needle's digits.
  const double lean = dot(ab, ac) / dot(ab, ab);
  const Point across = ac - ab * lean;
  const double along = dot(corners[0], ab) / dot(ab, ab);
  const Point beside = corners[0] - ab * along;
  const double up = dot(beside, across) / dot(across, across);
  const double weight_b = up * lean - along;
  if (up <= 0 && weight_b >= 0 && weight_b - up <= 1) {
    const Point inside = beside - across * up;
    return dot(inside, inside);
  }
  double nearest = kInfinity;
  for (size_t k = 0; k < 3; ++k) {
    const Point back = corners[k] - corners[(k + 1) % 3];
    const double share = dot(corners[k], back);
    const Point point =
        corners[k] - back * (share > 0 ? std::min(share / dot(back, back), 1.0) : 0);
    nearest = std::min(nearest, dot(point, point));
  }
  return nearest;
}

}  // namespace

double distanceSquared(const glm::dmat3& corners) {
  return squareToTriangle(std::array{corners[0], corners[1], corners[2]});
}

double distanceSquared(const glm::dmat3& corners, const glm::dmat3x2& more) {
  return squareToTriangle(std::array<TexturedPoint, 3>{
      {{corners[0], more[0]}, {corners[1], more[1]}, {corners[2], more[2]}}});
}

}  // namespace meshbake
