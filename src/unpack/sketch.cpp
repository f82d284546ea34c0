#include "unpack/sketch.hpp"

#include <array>
#include <cmath>
#include <glm/common.hpp>

#include "base/gather.hpp"
#include "base/geometry.hpp"
#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "meshbake/export.hpp"
#include "unpack/geometry.hpp"
#include "unpack/parts.hpp"
#include "unpack/sizes.hpp"

namespace meshbake {
namespace {

double sceneDiagonal(const Pack& pack) {
  WideBox scene;
  for (const MbInstance& instance : pack.instances()) {
    const MbMesh& mesh = pack.meshes()[instance.mesh];
    const WideBox own = {toDouble(mesh.box_min), toDouble(mesh.box_max)};
    for (int i = 0; i < 8; ++i) scene.add(toGlm(instance.matrix) * glm::dvec4(own.corner(i), 1));
  }
  return glm::distance(scene.low, scene.high);
}

/// Adds the triangles that a part has of one mesh and that keep their area on the grid. Each has
/// vertices of its own, so that no seam is smeared.
void sketchMesh(const Pack& pack, const UnpackedPack& unpacked, uint32_t index, double cell,
                Mesh& mesh) {
  const UnpackedMesh& run = unpacked.meshes[index];
  Array<glm::vec3> rounded(run.vertex_count);
  for (uint32_t v = 0; v < run.vertex_count; ++v) {
    rounded[v] = glm::round(toDouble(unpacked.positions[run.first_vertex + v]) / cell) * cell;
  }
  std::vector<uint32_t> corners;
  for (uint32_t m = run.first_meshlet; m < run.first_meshlet + run.meshlet_count; ++m) {
    if (!unpacked.isSource(m)) continue;
    unpacked.forEachTriangle(m, [&](uint32_t a, uint32_t b, uint32_t c) {
      const std::array own = {a - run.first_vertex, b - run.first_vertex, c - run.first_vertex};
      const auto differ = [&](int j, int k) { return rounded[own[j]] != rounded[own[k]]; };
      if (differ(0, 1) && differ(1, 2) && differ(2, 0))
        corners.insert(corners.end(), own.begin(), own.end());
    });
  }
  for (const uint32_t v : corners) {
    mesh.indices.push_back(static_cast<uint32_t>(mesh.indices.size()));
    mesh.positions.insert(mesh.positions.end(), {rounded[v].x, rounded[v].y, rounded[v].z});
  }
  const std::span attributes = pack.attributes(pack.meshes()[index]).subspan(1);
  mesh.attributes.resize(attributes.size());
  for (size_t i = 0; i < attributes.size(); ++i) {
    Attribute& out = mesh.attributes[i];
    out.semantic = static_cast<MbSemantic>(attributes[i].semantic);
    out.index = attributes[i].index;
    const Array<float> values =
        gather(attributeValues(pack, unpacked, index, out.semantic, out.index),
               mbComponentCount(out.semantic), corners);
    out.values.insert(out.values.end(), values.begin(), values.end());
  }
}

}  // namespace

Scene sketchScene(const PackFile& file, uint32_t cells, uint64_t most_triangles) {
  const Pack& pack = file.pack();
  const std::vector<double> scales = meshScales(pack.info());
  Unpacker unpacker(file);
  for (double cell = sceneDiagonal(pack) / cells;; cell *= 2) {
    Scene scene = describeScene(pack);
    uint64_t triangles = 0;
    unpacker.unpackByPages([&](const PackPart& part, const UnpackedPack& unpacked) {
      if (triangles > most_triangles) return;
      parallelFor(part.meshes.size(), [&](size_t i) {
        const uint32_t mesh = part.meshes[i];
        if (const double own = cell / scales[mesh]; std::isnormal(own))
          sketchMesh(pack, unpacked, mesh, own, scene.meshes[mesh]);
      });
      triangles = 0;
      for (const Mesh& mesh : scene.meshes) triangles += mesh.triangleCount();
    });
    if (triangles <= most_triangles) return scene;
  }
}

}  // namespace meshbake
