#include "quantize/probes.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "mesh/patch.hpp"

namespace meshbake {
namespace {

// Rule 17 of the pack format rests on the first six: `verify` may look wherever they say.

/// A scene that places no more triangles takes about a millisecond to search all over.
constexpr uint64_t kSmallScene = 2048;
/// Grounds, walls and decals of a few quads may overlap away from any triangle's centre.
constexpr size_t kSmallMesh = 8;
/// Every so many triangles are probed, for under 1% of a bake's time. It is a prime, so that on a
/// grid of quads the probes do not keep to a few columns.
constexpr uint32_t kStride = 251;
/// In square steps: as large as a square of an eighth to a sixteenth of a typical model's length.
constexpr float kLargeArea = 8192.0F * 8192.0F;
/// Past this many placed triangles, and four times those stored, the time would go with a product.
constexpr uint64_t kFreelyPlaced = uint64_t{1} << 20;
/// Then a mesh's further instances get only this many probes each.
constexpr size_t kRepeatProbes = 4;

/// A thin box may begin with one of its narrow sides, but its twelve triangles hold a broad one.
constexpr size_t kPieceHead = 12;

/// Twice the area, squared, in doubles since it is a fourth power.
double areaMeasure(const Mesh& mesh, size_t triangle) {
  const SourceTriangle t(mesh, triangle);
  return lengthSquared(glm::dvec3(toVec(cross(t.b - t.a, t.c - t.a))));
}

void addPieces(const Mesh& mesh, std::span<const uint32_t> starts,
               std::vector<uint32_t>& triangles) {
  for (size_t i = 0; i < starts.size(); ++i) {
    const size_t end = i + 1 < starts.size() ? starts[i + 1] : mesh.triangleCount();
    uint32_t broad = starts[i];
    double most = areaMeasure(mesh, broad);
    for (uint32_t t = broad + 1; t < std::min(end, starts[i] + kPieceHead); ++t) {
      const double measure = areaMeasure(mesh, t);
      if (measure <= 4 * most) continue;  // Not twice as large.
      most = measure;
      broad = t;
    }
    triangles.push_back(starts[i]);
    if (broad != starts[i]) triangles.push_back(broad);
  }
}

/// Per mesh, the triangles to probe.
std::vector<std::vector<uint32_t>> chooseTriangles(const ScenePart& part,
                                                   const TriangleIndex& index,
                                                   std::span<const Topology> topologies,
                                                   std::span<const float> steps, bool all) {
  std::vector<std::vector<uint32_t>> chosen(part.meshCount());
  parallelFor(chosen.size(), [&](size_t m) {
    const Mesh& mesh = part.mesh(m);
    std::vector<uint32_t>& triangles = chosen[m];
    const uint32_t stride = all || mesh.triangleCount() <= kSmallMesh ? 1 : kStride;
    for (uint32_t t = 0; t < mesh.triangleCount(); t += stride) triangles.push_back(t);
    if (stride == 1) return;
    addPieces(mesh, topologies[m].piece_starts, triangles);

    const double least = 2.0 * kLargeArea * steps[m] * steps[m];
    const auto runs = std::ranges::equal_range(part.runs, m, {}, &TriangleRun::mesh);
    for (const TriangleRun& run : runs) {
      index.forEachStretch(&run - part.runs.data(), [&](Stretch stretch, const Box4& box) {
        // Twice a triangle's area is at most the sum of three faces of its box.
        const Float4 size = box.high - box.low;
        if (dot(size, rotate(size)) < least) return;
        for (uint32_t t = stretch.first; t < stretch.first + stretch.count; ++t) {
          if (areaMeasure(mesh, t) >= least * least) triangles.push_back(t);
        }
      });
    }
    std::ranges::stable_sort(triangles);  // A merge sort, for a list of a few sorted runs.
    triangles.erase(std::ranges::unique(triangles).begin(), triangles.end());
  });
  return chosen;
}

}  // namespace

std::vector<Probe> chooseProbes(const ScenePart& part, const Survey& survey,
                                const TriangleIndex& index, std::span<const Topology> topologies,
                                std::span<const float> steps) {
  uint64_t placed = 0;
  uint64_t stored = 0;
  for (const MeshSurvey& mesh : survey.meshes) {
    if (mesh.triangles == 0) continue;
    placed += mesh.size.triangles * mesh.instances;
    stored += mesh.size.triangles;
  }
  const bool small_scene = placed <= kSmallScene;
  const bool thinned = placed > std::max(kFreelyPlaced, 4 * stored);
  const auto chosen = chooseTriangles(part, index, topologies, steps, small_scene);

  std::vector<Probe> probes;
  for (uint32_t i = 0; i < part.instances.size(); ++i) {
    const uint32_t mesh = part.instances[i].mesh;
    const size_t count = part.mesh(mesh).triangleCount();
    const bool whole = small_scene || count <= kSmallMesh;
    if (thinned && index.firstInstance(mesh) != i) {
      const auto stride = static_cast<uint32_t>(divideUp(count, kRepeatProbes));
      for (uint32_t t = 0; t < count; t += stride) probes.push_back({{i, t}, false});
    } else {
      for (const uint32_t t : chosen[mesh]) probes.push_back({{i, t}, whole});
      if (whole) continue;
      for (const uint32_t t : topologies[mesh].rim_ends) probes.push_back({{i, t}, false, true});
    }
  }
  return probes;
}

}  // namespace meshbake
