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
#include "unpack/parts.hpp"

namespace meshbake {
namespace {

constexpr size_t kEyeCount = 64;
using Eyes = std::array<glm::dvec3, kEyeCount>;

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

void drawInstance(const MbInstance& instance, const UnpackedPack& unpacked, const Eyes& eyes,
                  Drawn& drawn) {
  const UnpackedMesh& mesh = unpacked.meshes[instance.mesh];
  if (mesh.meshlet_count == 0) return;
  const glm::dmat4 matrix = toGlm(instance.matrix);
  const glm::dmat4 inverse = glm::inverse(matrix);
  const double scale = largestScale(matrix);
  std::array<MbFloat3, kEyeCount> local_eyes;
  std::ranges::transform(eyes, local_eyes.begin(), [&](const glm::dvec3& eye) {
    return toFloat(inverse * glm::dvec4(eye, 1));
  });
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
}

/// Takes each part of a pack twice, since the eyes depend on the extent of the whole.
class FigureMeter {
 public:
  FigureMeter(const MbInfo& info, size_t mesh_count)
      : info_(info),
        instances_(info.instances, info.instance_count),
        boxes_(mesh_count),
        drawn_(instances_.size()) {}

  void survey(const UnpackedPack& unpacked) {
    for (size_t m = 0; m < unpacked.meshlets.size(); ++m) {
      if (!unpacked.isSource(m)) continue;
      figures_.meshlets += 1;
      figures_.triangles += unpacked.meshlets[m].primCount;
      vertices_ += unpacked.meshlets[m].vertexCount;
    }
    parallelFor(boxes_.size(), [&](size_t m) {
      const UnpackedMesh& mesh = unpacked.meshes[m];
      WideBox box = boxes_[m];
      for (uint32_t v = 0; v < mesh.vertex_count; ++v) {
        box.add(toDouble(unpacked.positions[mesh.first_vertex + v]));
      }
      boxes_[m] = box;
    });
  }

  /// Around the corners of every instance's box.
  void placeEyes() {
    WideBox scene;
    for (const MbInstance& instance : instances_) {
      const glm::dmat4 matrix = toGlm(instance.matrix);
      for (int i = 0; i < 8; ++i)
        scene.add(matrix * glm::dvec4(boxes_[instance.mesh].corner(i), 1));
    }
    scene_radius_ = glm::distance(scene.low, scene.high) / 2;
    eyes_ = spreadEyes(scene.center(), 3 * scene_radius_);
  }

  void draw(const UnpackedPack& unpacked) {
    parallelFor(drawn_.size(), [&](size_t i) {
      Drawn drawn = drawn_[i];
      drawInstance(instances_[i], unpacked, eyes_, drawn);
      drawn_[i] = drawn;
    });
  }

  [[nodiscard]] Figures figures() const {
    Figures figures = figures_;
    const double triangles = figures.triangles;
    const double meshlets = figures.meshlets;
    figures.vertex_fill = vertices_ / meshlets / info_.max_vertices;
    figures.triangle_fill = triangles / meshlets / info_.max_triangles;
    figures.bits_per_triangle = 8.0 * info_.file_bytes / triangles;
    Drawn sum;
    for (const Drawn& one : drawn_) {
      sum = {sum.meshlets + one.meshlets, sum.vertices + one.vertices,
             sum.triangles + one.triangles, sum.radius + one.radius, sum.culled + one.culled};
    }
    if (scene_radius_ > 0) figures.radius = sum.radius / sum.meshlets / scene_radius_;
    figures.vertices_per_triangle = sum.vertices / sum.triangles;
    figures.cone_culled = sum.culled / kEyeCount / sum.triangles;
    return figures;
  }

 private:
  const MbInfo& info_;
  std::span<const MbInstance> instances_;
  std::vector<WideBox> boxes_;  ///< Per mesh.
  std::vector<Drawn> drawn_;    ///< Per instance.
  Figures figures_;
  double vertices_ = 0, scene_radius_ = 0;
  Eyes eyes_ = {};
};

}  // namespace

Figures measure(const MbInfo& info, const UnpackedPack& unpacked) {
  FigureMeter meter(info, unpacked.meshes.size());
  meter.survey(unpacked);
  meter.placeEyes();
  meter.draw(unpacked);
  return meter.figures();
}

Figures measure(const PackFile& file) {
  return measure(file, [](const PackPart&, UnpackedPack&) {});
}

Figures measure(const PackFile& file, const Unpacker::PartVisit& visit) {
  constexpr Unpacker::Values kValues = Unpacker::Values::kPositions;
  Unpacker unpacker(file);
  FigureMeter meter(file.info(), file.info().mesh_count);
  UnpackedPack whole;
  unpacker.unpackByPages(
      [&](const PackPart& part, UnpackedPack& unpacked) {
        meter.survey(unpacked);
        visit(part, unpacked);
        if (part.pages.size() == file.info().page_count) whole = std::move(unpacked);
      },
      kValues);
  meter.placeEyes();
  if (!whole.meshes.empty()) {
    meter.draw(whole);
  } else {
    unpacker.unpackByPages([&](const PackPart&, UnpackedPack& part) { meter.draw(part); }, kValues);
  }
  return meter.figures();
}

}  // namespace meshbake
