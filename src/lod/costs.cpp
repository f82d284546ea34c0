#include "lod/costs.hpp"

namespace meshbake::lod {
namespace {

// What moving an edge sideways costs, beside moving a strip as wide as the blur off its plane: at a
// rim, between two charts or materials, and at a hard edge of 60 degrees or more.
constexpr float kRimWeight = 3;
constexpr float kSeamWeight = 1;
constexpr float kCreaseWeight = 0.5F;

/// Returns the weight of the edge from `corner`.
float markEdge(GroupMesh& mesh, std::span<Layer> layers, uint32_t corner) {
  const uint32_t twin = mesh.shape.twins[corner];
  if (twin == MB_NONE) return kRimWeight;
  float weight =
      dot(mesh.normals[corner / 4], mesh.normals[twin / 4]) < kFoldCosine ? kRimWeight / 2 : 0;
  const uint32_t* v = mesh.vertex_of.data();
  if (v[corner] == v[nextCorner(twin)] && v[nextCorner(corner)] == v[twin]) return weight;
  float paint = mesh.members[corner / 4] != mesh.members[twin / 4] ? 1 : 0;
  for (Layer& layer : layers) {
    const float contrast = std::max(layer.contrast(v[corner], v[nextCorner(twin)]),
                                    layer.contrast(v[nextCorner(corner)], v[twin]));
    if (layer.kind() == Layer::Kind::kNormal) {
      weight += kCreaseWeight / 2 * contrast;
    } else {
      paint = std::max(paint, contrast);
    }
  }
  if (paint > 0) mesh.flags[mesh.shape.corners[corner]] |= kOnSeam;
  return weight + kSeamWeight / 2 * paint;
}

}  // namespace

float estimateBlur(const GroupMesh& mesh) {
  // A geometric mean, taken on the floats' bits, so that a floor does not outweigh its furniture.
  uint64_t sum = 0;
  for (const Float4& normal : mesh.normals)
    sum += std::bit_cast<uint32_t>(std::max(normal[3], 1e-12F));
  return std::sqrt(2 * std::bit_cast<float>(static_cast<uint32_t>(sum / mesh.normals.size())));
}

Array<Quadric> makeQuadrics(GroupMesh& mesh, std::span<Layer> layers, float blur) {
  const Shape& shape = mesh.shape;
  Array<Quadric> quadrics(shape.points.size());
  for (uint32_t t = 0; t < shape.triangleCount(); ++t) {
    if (shape.alive[t] == 0) continue;
    const Float4 normal = mesh.normals[t];
    Quadric slopes;
    slopes.addSlope(normal, normal[3]);
    if (!layers.empty()) {
      const Gradients gradients(shape, t);
      for (Layer& layer : layers) layer.addTriangle(mesh, t, gradients, slopes);
    }
    for (uint32_t c = 4 * t; c < 4 * t + 3; ++c) {
      quadrics[shape.corners[c]].add(slopes);
      const float weight = markEdge(mesh, layers, c);
      if (weight == 0) continue;
      const Float4 edge = shape.at(nextCorner(c)) - shape.at(c);
      Quadric wall;
      wall.addSlope(cross(edge, normal), weight * blur / (length(edge) + 1e-20F));
      quadrics[shape.corners[c]].add(wall);
      quadrics[shape.corners[nextCorner(c)]].add(wall);
    }
  }
  for (Layer& layer : layers) layer.finish(mesh, quadrics);
  return quadrics;
}

}  // namespace meshbake::lod
