#include "lod/charts.hpp"

#include <algorithm>
#include <numbers>

namespace meshbake::lod {
namespace {

bool continues(const GroupMesh& mesh, std::span<Layer> layers, uint32_t corner) {
  const uint32_t twin = mesh.shape.twins[corner];
  if (twin == MB_NONE) return false;
  if ((mesh.flags[mesh.shape.corners[corner]] & kOnSeam) == 0) return true;
  const uint32_t* v = mesh.vertex_of.data();
  return mesh.members[corner / 4] == mesh.members[twin / 4] &&
         std::ranges::all_of(layers, [&](Layer& layer) {
           return layer.kind() != Layer::Kind::kUv ||
                  (layer.wedge(v[corner]) == layer.wedge(v[nextCorner(twin)]) &&
                   layer.wedge(v[nextCorner(corner)]) == layer.wedge(v[twin]));
         });
}

}  // namespace

Charts findCharts(const GroupMesh& mesh, std::span<Layer> layers) {
  const Shape& shape = mesh.shape;
  const uint32_t count = shape.triangleCount();
  Charts charts = {Array<uint32_t>(count, MB_NONE), std::vector<float>(count, kInfinity)};
  Array<uint32_t> found(count);
  for (uint32_t seed = 0; seed < count; ++seed) {
    if (charts.of[seed] != MB_NONE) continue;
    charts.of[seed] = found[0] = seed;
    size_t size = 1;
    float area = 0;
    float outline = 0;
    for (size_t i = 0; i < size; ++i) {
      const uint32_t t = found[i];
      area += mesh.normals[t][3];
      for (uint32_t c = 4 * t; c < 4 * t + 3; ++c) {
        if (continues(mesh, layers, c)) {
          const uint32_t next = shape.twins[c] / 4;
          if (std::exchange(charts.of[next], seed) == MB_NONE) found[size++] = next;
          continue;
        }
        const float edge = length(shape.at(nextCorner(c)) - shape.at(c));
        outline += edge;
        charts.reach[t] = std::min(charts.reach[t], 2 * mesh.normals[t][3] / (edge + 1e-30F));
      }
    }
    // The first bounds the largest circle in any flat shape, and the second that in a convex one.
    const float reach =
        std::min(std::sqrt(area / std::numbers::pi_v<float>), 2 * area / (outline + 1e-30F));
    for (const uint32_t t : std::span(found).first(size))
      charts.reach[t] = std::min(charts.reach[t], reach);
  }
  return charts;
}

}  // namespace meshbake::lod
