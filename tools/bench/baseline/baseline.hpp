#pragma once

// The baseline: the pipeline that a tools programmer assembles from Assimp, meshoptimizer and zstd,
// on one thread. It uses nothing of meshbake. Failures are std::runtime_error.

#include <meshoptimizer.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace baseline {

inline constexpr size_t kMaxVertices = 64;
inline constexpr size_t kMaxTriangles = 126;
inline constexpr float kConeWeight = 0.25F;
inline constexpr int kNormalBits = 10;
inline constexpr float kUvStep = 1.0F / 8192;

struct Vertex {
  std::array<float, 3> position, normal;
  std::array<float, 2> uv;
};

struct Mesh {
  std::vector<Vertex> vertices;
  std::vector<uint32_t> indices;
  bool has_normals = false, has_uvs = false;
  bool has_cones = true;  ///< Not if double-sided, skinned or morphed.

  std::vector<meshopt_Meshlet> meshlets;
  std::vector<uint32_t> meshlet_vertices;
  std::vector<uint8_t> meshlet_triangles;
  std::vector<meshopt_Bounds> bounds;
};

struct Instance {
  uint32_t mesh;
  std::array<double, 16> matrix;  ///< Column-major.
};

struct Model {
  std::vector<Mesh> meshes;
  std::vector<Instance> instances;
};

/// Assimp's ReadFile alone, with the result thrown away.
void readOnly(const std::filesystem::path& path);

// The stages, in their order.
Model load(const std::filesystem::path& path, bool positions_only);
void weld(Mesh& mesh);
void optimizeCache(Mesh& mesh);
void partition(Mesh& mesh);
void finishMeshlets(Mesh& mesh);  ///< Orders each meshlet and computes its bounds.

/// All of the above.
Model build(const std::filesystem::path& path, bool positions_only);

/// The longest side of any mesh's box over 65535.
float positionStep(const Model& model);

enum Stream : uint8_t { kPositions, kNormals, kUvs, kIndices, kBounds, kMeshes, kStreamCount };

std::vector<uint8_t> encode(const Model& model);

/// The compressed size of one stream of what encode() wrote.
size_t streamBytes(std::span<const uint8_t> file, Stream stream);

/// GPU-ready buffers with quantized attributes. Reuse one to decode without allocating.
struct Decoded {
  std::array<std::vector<uint8_t>, kStreamCount> streams;  ///< As zstd gives them.
  std::array<std::vector<uint8_t>, 3> attributes;
  std::vector<uint32_t> indices;
  std::vector<meshopt_Meshlet> meshlets;
  std::vector<uint32_t> meshlet_vertices;
  std::vector<uint8_t> meshlet_triangles;
  std::vector<uint32_t> last_slot;  ///< Per vertex: one past its last place in meshlet_vertices.
};

/// Takes only what encode() wrote; it checks no sizes.
void decode(std::span<const uint8_t> file, Decoded& out);

/// After decode(), runs the vertex codec alone once more, with no zstd and no topology. It stands
/// in for later versions of meshoptimizer, whose codec for meshlets adds to this time.
void decodeVertices(Decoded& out);

}  // namespace baseline
