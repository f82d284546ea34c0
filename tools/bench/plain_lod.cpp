#include "plain_lod.hpp"

#include <meshoptimizer.h>

#include <algorithm>

#include "base/matrix.hpp"
#include "base/parallel.hpp"

namespace meshbake::bench {
namespace {

void simplify(Mesh& mesh, float error) {
  constexpr size_t kStride = 3 * sizeof(float);
  const auto normals = std::ranges::find(mesh.attributes, MB_NORMAL, &Attribute::semantic);
  const auto uvs = std::ranges::find(mesh.attributes, MB_UV, &Attribute::semantic);
  // A pack's pages repeat the vertices along their borders.
  std::vector<meshopt_Stream> streams = {{mesh.positions.data(), kStride, kStride}};
  for (const Attribute& a : mesh.attributes) {
    const size_t size = mbComponentCount(a.semantic) * sizeof(float);
    streams.push_back({a.values.data(), size, size});
  }
  const size_t count = mesh.vertexCount();
  meshopt_generateShadowIndexBufferMulti(mesh.indices.data(), mesh.indices.data(),
                                         mesh.indices.size(), count, streams.data(),
                                         streams.size());

  std::vector<uint32_t> points(count);
  meshopt_generatePositionRemap(points.data(), mesh.positions.data(), count, kStride);
  std::vector<uint8_t> locks(count);
  for (size_t v = 0; v < count && uvs != mesh.attributes.end(); ++v) {
    if (!std::equal(&uvs->values[2 * v], &uvs->values[2 * v] + 2,
                    &uvs->values[size_t{2} * points[v]])) {
      locks[v] = meshopt_SimplifyVertex_Protect;
    }
  }
  constexpr std::array kWeights = {0.5F, 0.5F, 0.5F};
  const bool shaded = normals != mesh.attributes.end();
  mesh.indices.resize(meshopt_simplifyWithAttributes(
      mesh.indices.data(), mesh.indices.data(), mesh.indices.size(), mesh.positions.data(), count,
      kStride, shaded ? normals->values.data() : nullptr, kStride, kWeights.data(),
      shaded ? kWeights.size() : 0, locks.data(), 0, error,
      meshopt_SimplifyErrorAbsolute | meshopt_SimplifyPermissive | meshopt_SimplifyPrune, nullptr));
}

}  // namespace

Scene simplifyPlainly(Scene scene, double error) {
  std::vector<double> scales(scene.meshes.size());
  for (const Instance& i : scene.instances)
    scales[i.mesh] = std::max(scales[i.mesh], largestScale(toGlm(i.matrix)));
  parallelFor(scales.size(), [&](size_t m) {
    if (error > 0) simplify(scene.meshes[m], static_cast<float>(error / scales[m]));
  });
  return scene;
}

}  // namespace meshbake::bench
