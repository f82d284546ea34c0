#include "partition/partition.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/meshoptimizer.hpp"
#include "partition/clusters.hpp"

namespace meshbake {
namespace {

/// Numbers the vertices of one meshlet after another, in order of first use.
class MeshletBuilder {
 public:
  MeshletBuilder(std::span<const uint32_t> indices, size_t vertex_count)
      : indices_(indices), firsts_(vertex_count) {
    meshlets_.vertex_indices.reserve(std::min(indices.size(), vertex_count + vertex_count / 2));
    meshlets_.primitive_indices.reserve(indices.size() + indices.size() / 16 + 4);
  }

  /// No loop reads what it writes, so a CPU overlaps their iterations.
  template <class Triangles>
  void add(const Triangles& triangles) {
    constexpr size_t kMostCorners = size_t{3} * format::kMaxMeshletSize;
    std::array<uint32_t, kMostCorners> own, firsts, locals;
    std::array<uint32_t, format::kMaxMeshletSize> vertices;
    std::array<uint8_t, kMostCorners> corners;
    uint32_t count = 0;
    for (const size_t triangle : triangles) {
      std::copy_n(&indices_[3 * triangle], 3, &own[count]);
      count += 3;
    }
    for (uint32_t i = count; i-- > 0;) firsts_[own[i]] = static_cast<uint16_t>(i);
    for (uint32_t i = 0; i < count; ++i) firsts[i] = firsts_[own[i]];
    uint32_t vertex_count = 0;
    for (uint32_t i = 0; i < count; ++i) {
      locals[i] = vertex_count;
      vertex_count += firsts[i] == i ? 1 : 0;
    }
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t local = locals[firsts[i]];
      corners[i] = static_cast<uint8_t>(local);
      vertices[local] = own[i];
    }
    meshlets_.add({vertices.data(), vertex_count}, {corners.data(), count});
  }

  Meshlets finish() { return std::move(meshlets_); }

 private:
  std::span<const uint32_t> indices_;
  Array<uint16_t> firsts_;  ///< Per vertex of the meshlet in hand, its first corner there.
  Meshlets meshlets_;
};

Meshlets scan(std::span<const uint32_t> indices, size_t vertex_count,
              const PartitionOptions& options) {
  MeshletBuilder builder(indices, vertex_count);
  Array<uint32_t> marks(vertex_count, MB_NONE);  // The first triangle of its latest meshlet.
  const auto count = static_cast<uint32_t>(indices.size() / 3);
  for (uint32_t begin = 0, end = 0; begin < count; begin = end) {
    for (uint32_t vertices = 0; end < count && end - begin < options.max_triangles; ++end) {
      for (const uint32_t vertex : indices.subspan(size_t{3} * end).first<3>())
        vertices += std::exchange(marks[vertex], begin) != begin ? 1 : 0;
      if (vertices > options.max_vertices) break;
    }
    builder.add(std::views::iota(begin, end));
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

/// unitOrZero() of each, with four roots and divisions at a time.
void normalizeAll(std::span<Float4> vectors) {
  for (; vectors.size() >= 4; vectors = vectors.subspan(4)) {
    const auto pair = [&](size_t i) {
      const Float4 a = vectors[i] * vectors[i];
      const Float4 b = vectors[i + 1] * vectors[i + 1];
      return std::pair(shuffle<0, 4, 1, 5>(a, b), shuffle<2, 6, 3, 7>(a, b));
    };
    const auto [xy0, z0] = pair(0);
    const auto [xy1, z1] = pair(2);
    const Float4 squares =
        shuffle<0, 1, 4, 5>(xy0, xy1) + shuffle<2, 3, 6, 7>(xy0, xy1) + shuffle<0, 1, 4, 5>(z0, z1);
    const Float4 lengths = {std::sqrt(squares[0]), std::sqrt(squares[1]), std::sqrt(squares[2]),
                            std::sqrt(squares[3])};
    const auto scales = std::bit_cast<Float4>(std::bit_cast<Int4>(1 / lengths) &
                                              (squares >= std::numeric_limits<float>::min()));
    for (size_t k = 0; k < 4; ++k) vectors[k] *= scales[k];
  }
  for (Float4& vector : vectors) vector = unitOrZero(vector);
}

Surface makeSurface(std::span<const uint32_t> indices, std::span<const glm::vec3> positions,
                    bool with_normals) {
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
  if (!with_normals) {
    std::ranges::fill(surface.normals, Float4{});
    return surface;
  }
  const uint32_t* corners = indices.data();
  for (Float4& normal : surface.normals) {
    const Float4 a = moved[corners[0]];
    normal = cross(moved[corners[1]] - a, moved[corners[2]] - a);
    corners += 3;
  }
  normalizeAll(surface.normals);
  return surface;
}

Meshlets grow(std::span<const uint32_t> indices, std::span<const glm::vec3> positions,
              const PartitionOptions& options) {
  const Surface surface = makeSurface(indices, positions, options.cone_weight > 0);
  const auto attempt = [&](double start) {
    Clusters clusters = growClusters(surface, findIslands(surface, options), options, start);
    evictStrays(surface, clusters, options);
    return mergeClusters(surface, std::move(clusters), options);
  };
  Clusters clusters = attempt(0);
  // Where growth starts changes the count of meshlets by chance; each try takes as long again.
  constexpr size_t kAttempts = 6;
  for (size_t i = 1; i < kAttempts && options.refine; ++i) {
    Clusters other = attempt(static_cast<double>(i) / kAttempts);
    if (other.runs.size() < clusters.runs.size()) clusters = std::move(other);
  }
  if (options.refine) clusters = refineClusters(surface, std::move(clusters), options);
  MeshletBuilder builder(indices, positions.size());
  for (const Clusters::Run& run : clusters.runs) {
    if (options.keep_order) std::ranges::sort(clusters.of(run));
    builder.add(clusters.of(run));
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
