#include "partition/partition.hpp"

#include <algorithm>
#include <array>

#include "base/meshoptimizer.hpp"
#include "partition/clusters.hpp"

namespace meshbake {
namespace {

/// Numbers the vertices of one meshlet after another, in order of first use.
class MeshletBuilder {
 public:
  MeshletBuilder(size_t vertex_count, size_t index_count) : marks_(vertex_count, 0) {
    meshlets_.vertex_indices.reserve(index_count / 2);
    meshlets_.primitive_indices.reserve(index_count + index_count / 16 + 4);
  }

  [[nodiscard]] uint32_t triangleCount() const { return corner_count_ / 3; }
  [[nodiscard]] uint32_t verticesWith(std::span<const uint32_t, 3> triangle) const {
    uint32_t count = vertex_count_;
    for (const uint32_t vertex : triangle) count += marks_[vertex] < base_ ? 1 : 0;
    return count;
  }

  void add(std::span<const uint32_t> indices, std::span<const uint32_t> triangles) {
    uint32_t* const marks = marks_.data();
    const uint32_t base = base_;
    uint8_t* corner = &corners_[corner_count_];
    uint32_t count = vertex_count_;
    for (const size_t triangle : triangles) {
      for (const uint32_t vertex : indices.subspan(3 * triangle).first<3>()) {
        // An older mark wraps around to more than any count.
        const uint32_t local = std::min(marks[vertex] - base, count);
        marks[vertex] = base + local;
        vertices_[local] = vertex;
        count = std::max(count, local + 1);
        *corner++ = static_cast<uint8_t>(local);
      }
    }
    vertex_count_ = count;
    corner_count_ += 3 * static_cast<uint32_t>(triangles.size());
  }

  void close() {
    if (corner_count_ == 0) return;
    meshlets_.add({vertices_.data(), vertex_count_}, {corners_.data(), corner_count_});
    base_ += vertex_count_;
    vertex_count_ = corner_count_ = 0;
  }

  Meshlets finish() {
    close();
    return std::move(meshlets_);
  }

 private:
  Meshlets meshlets_;
  Array<uint32_t> marks_;  ///< Per vertex, its latest place among all vertex indices, from 1.
  uint32_t base_ = 1;
  std::array<uint32_t, format::kMaxMeshletSize> vertices_;
  std::array<uint8_t, size_t{3} * format::kMaxMeshletSize> corners_;
  uint32_t vertex_count_ = 0;
  uint32_t corner_count_ = 0;
};

Meshlets scan(std::span<const uint32_t> indices, size_t vertex_count,
              const PartitionOptions& options) {
  MeshletBuilder builder(vertex_count, indices.size());
  for (size_t i = 0; i < indices.size(); i += 3) {
    const auto triangle = indices.subspan(i).first<3>();
    if (builder.triangleCount() == options.max_triangles ||
        builder.verticesWith(triangle) > options.max_vertices) {
      builder.close();
    }
    builder.add(triangle, std::array{0U});
  }
  return builder.finish();
}

Meshlets spatial(std::span<const uint32_t> indices, std::span<const glm::vec3> positions,
                 const PartitionOptions& options) {
  // meshoptimizer's default weight. Meshlets down to a quarter full leave its cuts room to fall
  // well.
  constexpr float kFillWeight = 0.5F;
  constexpr uint32_t kLeastShare = 4;
  const size_t min_triangles = std::max(options.max_triangles / kLeastShare, 1U);
  std::vector<meshopt_Meshlet> found(
      meshopt_buildMeshletsBound(indices.size(), options.max_vertices, min_triangles));
  Array<uint32_t> vertices(indices.size());
  Array<uint8_t> corners(indices.size());
  found.resize(meshopt_buildMeshletsSpatial(
      found.data(), vertices.data(), corners.data(), indices.data(), indices.size(),
      &positions[0].x, positions.size(), sizeof(glm::vec3), options.max_vertices, min_triangles,
      options.max_triangles, kFillWeight));
  Meshlets meshlets;
  for (const meshopt_Meshlet& m : found) {
    meshlets.add({&vertices[m.vertex_offset], m.vertex_count},
                 {&corners[m.triangle_offset], size_t{3} * m.triangle_count});
  }
  return meshlets;
}

Surface makeSurface(std::span<const uint32_t> indices, std::span<const glm::vec3> positions) {
  Surface surface = {indices, Array<Float4>(positions.size()), Array<Float4>(indices.size() / 3)};
  Float4* const moved = surface.positions.data();
  Box4 box;
  for (size_t v = 0; v < positions.size(); ++v) box.add(moved[v] = toFloat4(positions[v]));
  // Large, so that a speck beside a far outlier still has an area that floats can square.
  constexpr float kSide = 0x1p20F;
  constexpr float kLeastSide = 1e-30F;  // Keeps the scale finite.
  const float scale = kSide / std::max(box.longestSide(), kLeastSide);
  const Float4 origin = min(max(Float4{}, box.low), box.high);
  for (Float4& p : surface.positions) p = (p - origin) * scale;
  const uint32_t* corners = indices.data();
  for (Float4& normal : surface.normals) {
    const Float4 a = moved[corners[0]];
    normal = unitOrZero(cross(moved[corners[1]] - a, moved[corners[2]] - a));
    corners += 3;
  }
  return surface;
}

Meshlets grow(std::span<const uint32_t> indices, std::span<const glm::vec3> positions,
              const PartitionOptions& options) {
  const Surface surface = makeSurface(indices, positions);
  const auto attempt = [&](size_t first_triangle) {
    Clusters clusters = growClusters(surface, options, static_cast<uint32_t>(first_triangle));
    evictStrays(surface, clusters, options);
    return mergeClusters(surface, std::move(clusters), options);
  };
  Clusters clusters = attempt(0);
  // Where growth starts changes the count of meshlets by chance; each try takes as long again.
  constexpr size_t kAttempts = 6;
  for (size_t i = 1; i < kAttempts && options.refine; ++i) {
    Clusters other = attempt(surface.normals.size() * i / kAttempts);
    if (other.runs.size() < clusters.runs.size()) clusters = std::move(other);
  }
  if (options.refine) clusters = refineClusters(surface, std::move(clusters), options);
  MeshletBuilder builder(positions.size(), indices.size());
  for (const Clusters::Run& run : clusters.runs) {
    if (options.keep_order) std::ranges::sort(clusters.of(run));
    builder.add(indices, clusters.of(run));
    builder.close();
  }
  return builder.finish();
}

}  // namespace

Meshlets partition(std::span<const uint32_t> indices, std::span<const glm::vec3> positions,
                   const PartitionOptions& options) {
  const bool fits_one =
      positions.size() <= options.max_vertices && indices.size() / 3 <= options.max_triangles;
  if (options.strategy == Strategy::kScan || fits_one || indices.empty()) {
    return scan(indices, positions.size(), options);
  }
  return (options.strategy == Strategy::kGrow ? grow : spatial)(indices, positions, options);
}

}  // namespace meshbake
