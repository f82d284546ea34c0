#include "verify/placed_surface.hpp"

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

}  // namespace meshbake
