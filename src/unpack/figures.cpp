#include "meshbake/figures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <glm/common.hpp>
#include <limits>
#include <numbers>

#include "base/geometry.hpp"
#include "base/matrix.hpp"
#include "base/parallel.hpp"
#include "unpack/geometry.hpp"

namespace meshbake {
namespace {

constexpr size_t kEyeCount = 64;
using Eyes = std::array<glm::dvec3, kEyeCount>;

/// Around the corners of every instance's box.
WideBox sceneExtent(std::span<const MbInstance> instances, const UnpackedPack& unpacked) {
  std::vector<WideBox> boxes(unpacked.meshes.size());
  parallelFor(boxes.size(), [&](size_t m) {
    const UnpackedMesh& mesh = unpacked.meshes[m];
    for (uint32_t v = 0; v < mesh.vertex_count; ++v) {
      boxes[m].add(toDouble(unpacked.positions[mesh.first_vertex + v]));
    }
  });
  WideBox scene;
  for (const MbInstance& instance : instances) {
    const WideBox& box = boxes[instance.mesh];
    const glm::dmat4 matrix = toGlm(instance.matrix);
    for (int i = 0; i < 8; ++i) scene.add(matrix * glm::dvec4(box.corner(i), 1));
  }
  return scene;
}

/// A Fibonacci lattice on the sphere.
Eyes spreadEyes(const glm::dvec3& center, double distance) {
  Eyes eyes;
  for (size_t i = 0; i < kEyeCount; ++i) {
    const double height = 1 - (2.0 * i + 1) / kEyeCount;
    const double ring = std::sqrt(1 - height * height);
    const double angle = 2 * std::numbers::pi * (2 - std::numbers::phi) * i;
    eyes[i] =
        center + distance * glm::dvec3(ring * std::cos(angle), height, ring * std::sin(angle));
  }
  return eyes;
}

struct Drawn {
  double meshlets = 0, vertices = 0, triangles = 0, radius = 0, culled = 0;
};

Drawn drawInstance(const MbInstance& instance, const UnpackedPack& unpacked, const Eyes& eyes) {
  const glm::dmat4 matrix = toGlm(instance.matrix);
  const glm::dmat4 inverse = glm::inverse(matrix);
  const double scale = largestScale(matrix);
  std::array<MbFloat3, kEyeCount> local_eyes;
  std::ranges::transform(eyes, local_eyes.begin(), [&](const glm::dvec3& eye) {
    return toFloat(inverse * glm::dvec4(eye, 1));
  });
  Drawn drawn;
  const UnpackedMesh& mesh = unpacked.meshes[instance.mesh];
  for (uint32_t m = mesh.first_meshlet; m < mesh.first_meshlet + mesh.meshlet_count; ++m) {
    if (!unpacked.isSource(m)) continue;
    const MbBounds& bounds = unpacked.bounds[m];
    const double triangles = unpacked.meshlets[m].primCount;
    drawn.meshlets += 1;
    drawn.vertices += unpacked.meshlets[m].vertexCount;
    drawn.triangles += triangles;
    drawn.radius += bounds.radius * scale;
    if (bounds.cutoff > 1) continue;
    drawn.culled += triangles * std::ranges::count_if(local_eyes, [&](MbFloat3 eye) {
                      return mbConeCulls(bounds, eye);
                    });
  }
  return drawn;
}

}  // namespace

Figures measure(const MbInfo& info, const UnpackedPack& unpacked) {
  Figures figures;
  double vertices = 0;
  for (size_t m = 0; m < unpacked.meshlets.size(); ++m) {
    if (!unpacked.isSource(m)) continue;
    figures.meshlets += 1;
    figures.triangles += unpacked.meshlets[m].primCount;
    vertices += unpacked.meshlets[m].vertexCount;
  }
  const double triangles = figures.triangles;
  const double meshlets = figures.meshlets;
  figures.vertex_fill = vertices / meshlets / info.max_vertices;
  figures.triangle_fill = triangles / meshlets / info.max_triangles;
  figures.bits_per_triangle = 8.0 * info.file_bytes / triangles;

  const std::span instances(info.instances, info.instance_count);
  const WideBox scene = sceneExtent(instances, unpacked);
  const double scene_radius = glm::distance(scene.low, scene.high) / 2;
  const Eyes eyes = spreadEyes(scene.center(), 3 * scene_radius);
  std::vector<Drawn> drawn(instances.size());
  parallelFor(drawn.size(),
              [&](size_t i) { drawn[i] = drawInstance(instances[i], unpacked, eyes); });
  Drawn sum;
  for (const Drawn& one : drawn) {
    sum = {sum.meshlets + one.meshlets, sum.vertices + one.vertices, sum.triangles + one.triangles,
           sum.radius + one.radius, sum.culled + one.culled};
  }
  if (scene_radius > 0) figures.radius = sum.radius / sum.meshlets / scene_radius;
  figures.vertices_per_triangle = sum.vertices / sum.triangles;
  figures.cone_culled = sum.culled / kEyeCount / sum.triangles;
  return figures;
}

Figures measure(const PackFile& file) {
  return measure(file.info(), unpack(file));
}

}  // namespace meshbake
