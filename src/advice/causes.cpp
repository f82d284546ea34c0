#include "advice/causes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <glm/geometric.hpp>
#include <glm/vec3.hpp>
#include <initializer_list>
#include <vector>

#include "base/attribute_names.hpp"
#include "base/repeats.hpp"

namespace meshbake {
namespace {

/// With fewer vertices than this to a point, it is the parts' own borders that fill the meshlets.
constexpr double kManySplits = 1.3;
/// A second cause is named if it adds this share of the vertices that the first does. A sample
/// could not rank closer ones.
constexpr double kComparable = 0.7;

constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

uint64_t hashFloats(uint64_t hash, std::span<const float> values) {
  for (const float value : values) {
    hash = (hash + std::bit_cast<uint32_t>(value + 0.0F)) * kGoldenRatio;  // -0 counts as 0.
  }
  return (hash ^ hash >> 32) * kGoldenRatio;
}

/// A vertex, with a hash for each kind of its values. All of these cover the point too.
struct SampledVertex {
  uint64_t point, normal, uv, other;
  glm::vec3 direction = {0, 1, 0};
  uint64_t side = 0;  ///< Shared by those at its point that smoothing would give one normal.
};

SampledVertex sampleVertex(const Mesh& mesh, size_t vertex, uint64_t point,
                           std::span<const std::string> attributes) {
  SampledVertex sample = {point, point, point, point};
  for (const auto& [semantic, index, all_values] : mesh.attributes) {
    // Tangents and morph targets part where normals and UVs do.
    if (semantic == MB_TANGENT || mbIsMorph(semantic) != 0 ||
        !keepsAttribute(attributes, semantic, index)) {
      continue;
    }
    const size_t width = mbComponentCount(semantic);
    const std::span<const float> values(&all_values[width * vertex], width);
    if (semantic == MB_NORMAL) sample.direction = {values[0], values[1], values[2]};
    uint64_t& hash =
        semantic == MB_NORMAL ? sample.normal : (semantic == MB_UV ? sample.uv : sample.other);
    hash = hashFloats(hash, values);
  }
  return sample;
}

void findSides(std::vector<SampledVertex>& samples) {
  /// That of the default crease angle.
  constexpr float kLeastCosine = 0.5F;
  /// Directions that far apart are at most 12; normals of any length need not be.
  constexpr size_t kMostSides = 12;
  std::ranges::stable_sort(samples, {}, &SampledVertex::point);
  std::vector<glm::vec3> sides;
  for (size_t i = 0; i < samples.size(); ++i) {
    SampledVertex& sample = samples[i];
    if (i > 0 && sample.point != samples[i - 1].point) sides.clear();
    const auto near = std::ranges::find_if(
        sides, [&](glm::vec3 side) { return glm::dot(side, sample.direction) >= kLeastCosine; });
    sample.side = sample.point + static_cast<uint64_t>(near - sides.begin());
    if (near == sides.end() && sides.size() < kMostSides) sides.push_back(sample.direction);
  }
}

/// How many different mixes of these members there are.
double countDistinct(std::span<const SampledVertex> samples,
                     std::initializer_list<uint64_t SampledVertex::*> members) {
  std::vector<uint64_t> hashes;
  hashes.reserve(samples.size());
  for (const SampledVertex& sample : samples) {
    uint64_t& hash = hashes.emplace_back();
    for (const auto member : members) hash = hash * kGoldenRatio + sample.*member;
  }
  dropRepeats(hashes);
  return static_cast<double>(hashes.size());
}

}  // namespace

// A point is in the sample by the hash of its position, and so with all of its vertices.
Splits findSplits(std::span<const Mesh> meshes, std::span<const std::string> attributes,
                  size_t samples) {
  size_t vertex_count = 0;
  for (const Mesh& mesh : meshes) vertex_count += sizeOf(mesh).vertices;
  const uint64_t highest = UINT64_MAX / (vertex_count / samples + 1);
  std::vector<SampledVertex> taken;
  uint64_t seed = 0;
  for (const Mesh& each : meshes) {
    const LoadedMesh mesh(each);
    seed += uint64_t{1} << 32;
    for (size_t v = 0; v < mesh->vertexCount(); ++v) {
      const uint64_t point = hashFloats(seed, {&mesh->positions[3 * v], 3});
      if (point <= highest) taken.push_back(sampleVertex(*mesh, v, point, attributes));
    }
  }
  if (taken.empty()) return {};
  findSides(taken);
  using V = SampledVertex;
  const double points = countDistinct(taken, {&V::point});
  const auto per_point = [&](std::initializer_list<uint64_t V::*> members) {
    return countDistinct(taken, members) / points;
  };
  return {per_point({&V::normal, &V::uv, &V::other}),
          per_point({&V::normal}),
          per_point({&V::uv}),
          per_point({&V::other}),
          per_point({&V::side, &V::uv, &V::other}),
          per_point({&V::side})};
}

double Filling::leastMeshlets() const {
  // A square grid of n by n vertices has 2 (n - 1)^2 triangles.
  const double side = std::sqrt(max_vertices) - 1;
  return triangles / std::min<double>(max_triangles, 2 * side * side);
}

Filling fillingOf(const MbInfo& info) {
  return {info.max_vertices,    info.max_triangles,    info.mesh_count,
          info.counts.meshlets, info.counts.triangles, info.counts.vertex_indices};
}

Filling fillingOf(const MbInfo& info, const MeshSize& mesh) {
  return {info.max_vertices, info.max_triangles, 1,
          mesh.meshlets,     mesh.triangles,     mesh.meshlet_vertices};
}

bool LowFill::holdsFor(const Filling& filling) const {
  const double least = filling.leastMeshlets();
  return filling.meshlets >= std::max(times * least, least + more);
}

std::string_view causeName(Cause cause) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"", "hard edges", "UV seams", "hard edges and UV seams", "seams in colours or weights",
       "tiny parts", "tiny meshes", "many materials"});
  return kNames.at(static_cast<size_t>(cause));
}

// The spare meshlets are either needed for the vertices, or end before they are full.
Cause causeOf(const Filling& filling, const Splits& splits, uint64_t material_cuts) {
  const double least = filling.leastMeshlets();
  const double for_vertices =
      std::max(least, static_cast<double>(filling.meshlet_vertices) / filling.max_vertices);
  const double unfinished = filling.meshlets - for_vertices;
  // Each mesh ends in one meshlet that is not full.
  if (std::min<double>(unfinished, filling.meshes) >
      std::max(for_vertices - least, unfinished / 2)) {
    return 2 * material_cuts >= filling.meshes ? Cause::kManyMaterials : Cause::kTinyMeshes;
  }
  if (unfinished > for_vertices - least) return Cause::kNone;
  if (splits.vertices < kManySplits) return Cause::kTinyParts;
  const auto [lesser, greater] = std::minmax(splits.normals, splits.uvs);
  if (splits.others > greater) return Cause::kOtherSeams;
  if (lesser - 1 >= kComparable * (greater - 1)) return Cause::kEdgesAndSeams;
  return splits.normals > splits.uvs ? Cause::kHardEdges : Cause::kUvSeams;
}

uint64_t countMaterialCuts(const Scene& scene) {
  std::vector<bool> is_cut(scene.meshes.size());
  for (const Instance& instance : scene.instances) {
    if (instance.primitive > 0) is_cut[instance.mesh] = true;
  }
  return static_cast<uint64_t>(std::ranges::count(is_cut, true));
}

}  // namespace meshbake
