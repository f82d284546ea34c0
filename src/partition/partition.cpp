#include "partition/partition.hpp"

#include <meshoptimizer.h>

#include <algorithm>
#include <array>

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

  void add(std::span<const uint32_t, 3> triangle) {
    const uint32_t base = base_;
    const uint32_t first_corner = corner_count_;
    uint32_t count = vertex_count_;
    for (uint32_t k = 0; k < 3; ++k) {
      const uint32_t vertex = triangle[k];
      const uint32_t old = marks_[vertex];
      const uint32_t fresh = old < base ? 1 : 0;
      const uint32_t mark = marks_[vertex] = old + ((0 - fresh) & (base + count - old));
      vertices_[count] = vertex;
      count += fresh;
      corners_[first_corner + k] = static_cast<uint8_t>(mark - base);
    }
    vertex_count_ = count;
    corner_count_ = first_corner + 3;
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
  std::array<uint32_t, 257> vertices_;
  std::array<uint8_t, size_t{3} * 256> corners_;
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
    builder.add(triangle);
  }
  return builder.finish();
}

Meshlets spatial(std::span<const uint32_t> indices, std::span<const glm::vec3> positions,
                 const PartitionOptions& options) {
  constexpr float kFillWeight = 0.5F;
  const size_t min_triangles = std::max(options.max_triangles / 4, 1U);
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
  Box box;
  for (const glm::vec3 p : positions) box.add(p);
  // Large, so that a speck beside a far outlier still has an area that floats can square.
  const float scale = 0x1p20F / std::max(box.longestSide(), 1e-30F);
  const glm::vec3 origin = glm::clamp(glm::vec3(0), box.low, box.high);
  Surface surface = {indices, Array<glm::vec3>(positions.size()),
                     Array<glm::vec3>(indices.size() / 3)};
  for (size_t v = 0; v < positions.size(); ++v) {
    surface.positions[v] = (positions[v] - origin) * scale;
  }
  for (uint32_t t = 0; t < surface.normals.size(); ++t) {
    const auto corners = surface.corners(t);
    const glm::vec3 a = surface.positions[corners[0]];
    surface.normals[t] = unitOrZero(
        glm::cross(surface.positions[corners[1]] - a, surface.positions[corners[2]] - a));
  }
  return surface;
}

Meshlets grow(std::span<const uint32_t> indices, std::span<const glm::vec3> positions,
              const PartitionOptions& options) {
  const Surface surface = makeSurface(indices, positions);
  Clusters clusters = mergeClusters(surface, growClusters(surface, options), options);
  MeshletBuilder builder(positions.size(), indices.size());
  for (const Clusters::Run& run : clusters.runs) {
    if (options.keep_order) std::ranges::sort(clusters.of(run));
    for (const uint32_t triangle : clusters.of(run)) builder.add(surface.corners(triangle));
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
