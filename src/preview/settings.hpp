#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "preview/camera.hpp"

namespace meshbake::preview {

/// What the colours mean. The values are those of the kView constants of shaders/shading.h.
enum class View : uint8_t {
  kShaded,
  kMeshlets,
  kNormals,
  kUv,
  kFill,
  kCone,
  kLevel,
  kClay,
  kWireframe,
  kError,
  kOverdraw,
  kDifference,  ///< Made of two pictures, each of which a renderer draws as kShaded.
};
inline constexpr std::array kViewNames = {"shaded",    "meshlets", "normals",  "uv",
                                          "fill",      "cone",     "level",    "clay",
                                          "wireframe", "error",    "overdraw", "difference"};

/// How a GPU feeds its hardware rasterizer.
enum class Path : uint8_t {
  kTask,     ///< A task shader culls and launches mesh shaders.
  kMesh,     ///< A compute pass culls, and mesh shaders draw what it lists.
  kCluster,  ///< A compute pass culls and writes a draw per cluster for the vertex pipeline.
  kIndexed,  ///< Plain indexed draws, with no culling.
};
inline constexpr std::array kPathNames = {"task", "mesh", "cluster", "indexed"};

inline const char* nameOf(View view) {
  return kViewNames.at(static_cast<size_t>(view));
}
inline const char* nameOf(Path path) {
  return kPathNames.at(static_cast<size_t>(path));
}
inline bool usesMeshShaders(Path path) {
  return path == Path::kTask || path == Path::kMesh;
}

struct Culling {
  bool frustum = true;
  bool cone = true;
  bool triangles = true;  ///< In mesh shaders. The compute rasterizer always does.
  bool occlusion = true;  ///< Only on a GPU, and not while the camera is frozen.
  bool operator==(const Culling&) const = default;
};
inline constexpr Culling kNoCulling = {false, false, false, false};

/// How morphed and skinned meshes are deformed. By default, as the model has them.
struct Pose {
  std::vector<float> morph_weights;  ///< For each of MbInfo::morph_targets, or empty.
  glm::vec3 bend{0};                 ///< Radians about a joint's own X, Y and Z.
  /// The one of MbInfo::joints that bends, or else every joint that has a parent.
  std::optional<uint32_t> joint;

  bool operator==(const Pose&) const = default;
};

/// Everything that decides a picture of a model.
struct Settings {
  Size size;
  Camera camera;
  std::optional<Camera> frozen;  ///< Culls and chooses levels in place of `camera`.
  View view = View::kShaded;
  Culling culling;
  float pixel_error = 1;  ///< How far LOD may move the surface on screen; 0 is full detail.
  /// In place of `pixel_error`, the error to allow at any distance, in world space.
  std::optional<double> forced_error;
  /// Those of MbInfo::instances to leave out, ascending. With any, the assembly is not drawn.
  std::vector<uint32_t> hidden;
  Pose pose;
  /// Pixels along one of the finished picture's. `size` and `pixel_error` count the small ones.
  uint32_t oversampling = 1;

  // The CPU rasterizer ignores the rest.
  Path path = Path::kMesh;
  bool compute_rasterizer = true;  ///< For small meshlets, on all paths but the indexed one.
  bool coarse_shading =
      false;  ///< Beyond the camera's target, shade a triangle once for 2x2 pixels.
  uint64_t memory_budget = 0;  ///< Bytes of decoded pages on the GPU; 0 is as much as it takes.

  bool operator==(const Settings&) const = default;
};

/// What a device can do beyond the cluster and indexed paths.
struct Abilities {
  bool mesh_shaders = false;  ///< With task shaders.
};

struct Tally {
  uint64_t meshlets = 0, triangles = 0;
};

struct FrameStats {
  /// With LOD, the meshlets of groups that are culled whole are in no tally.
  Tally drawn, outside_frustum, facing_away, occluded;
  uint64_t single_triangles = 0;  ///< Those of `drawn` that a shader culled.
  double gpu_milliseconds = 0;
  double cpu_milliseconds = 0;  ///< Recording the frame and reading its report, without loading.
  float pixel_error = 0;        ///< Above the setting if the memory budget demands it.
  uint32_t loaded_pages = 0;
  uint32_t missing_pages = 0;                 ///< Needed, and still on their way.
  uint64_t loaded_bytes = 0, page_bytes = 0;  ///< Of the pages that are loaded, and of all.
  uint64_t gpu_bytes = 0;                     ///< All that the renderer holds on the GPU.
};

}  // namespace meshbake::preview
