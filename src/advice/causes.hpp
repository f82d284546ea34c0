#pragma once

// Why meshlets hold fewer triangles than they could.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "meshbake/scene.hpp"
#include "unpack/sizes.hpp"

namespace meshbake {

/// How far meshes share vertices between their triangles, from a sample of their points: the
/// different positions. Each figure is the mean count of different values at a point.
struct Splits {
  double vertices = 1, normals = 1, uvs = 1;
  double others = 1;  ///< Of colours, weights and the like.
  /// About the vertices that would remain with smooth normals, and with nothing but those.
  double if_smooth = 1, if_only_smooth = 1;
};

/// Looks at the attributes that BakeOptions::attributes keeps, in about `samples` vertices.
Splits findSplits(std::span<const Mesh> meshes, std::span<const std::string> attributes,
                  size_t samples);

/// The meshlets of a mesh or of a pack.
struct Filling {
  uint32_t max_vertices = 0, max_triangles = 0;
  uint64_t meshes = 0, meshlets = 0, triangles = 0, meshlet_vertices = 0;

  /// In percent of max_triangles.
  [[nodiscard]] double fill() const { return 100.0 * triangles / meshlets / max_triangles; }
  /// How many meshlets a smooth surface with as many triangles takes.
  [[nodiscard]] double leastMeshlets() const;
};

/// Over all levels.
Filling fillingOf(const MbInfo& info);
/// Of level 0 of one of its meshes.
Filling fillingOf(const MbInfo& info, const MeshSize& mesh);

/// When a fill counts as low: the meshlets are so many times, and so many more than, the least.
struct LowFill {
  double times, more;

  [[nodiscard]] bool holdsFor(const Filling& filling) const;
};
/// For the summary of a bake, which speaks only of large gains, and for whoever asks.
inline constexpr LowFill kVeryLowFill = {1.8, 8};
inline constexpr LowFill kLowFill = {1.25, 2};

enum class Cause : uint8_t {
  kNone,  ///< Nothing in the model: the strategy, or the small meshlets of coarse levels.
  kHardEdges,
  kUvSeams,
  kEdgesAndSeams,
  kOtherSeams,
  kTinyParts,
  kTinyMeshes,
  kManyMaterials,
};

/// As "hard edges"; empty for kNone.
std::string_view causeName(Cause cause);

/// The main cause of a low fill. `material_cuts` is how many of the meshes are only further
/// materials of another.
Cause causeOf(const Filling& filling, const Splits& splits, uint64_t material_cuts);

/// That count for a whole scene.
uint64_t countMaterialCuts(const Scene& scene);

}  // namespace meshbake
