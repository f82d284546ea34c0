#pragma once

#include <span>
#include <vector>

#include "base/geometry.hpp"
#include "meshbake/bake.hpp"

namespace meshbake {

/// A run of a mesh's triangles: the unit in which passes over the whole scene are shared out.
struct TriangleRun {
  uint32_t mesh;
  size_t begin, end;
  Box box;
  float smallest = kInfinity;  ///< The least size of a triangle: the longest side of its box.
  uint64_t collapsed = 0;
  bool opens = false;
};

struct MeshSurvey {
  SourceSize size;
  uint32_t instances = 0;
  size_t first_run = 0;
  float morph_reach = 0;              ///< The largest coordinate of a morph position.
  Box box;                            ///< Of the triangles that are kept.
  uint64_t triangles = 0;             ///< That are kept: none if the mesh has no instance.
  double scale = 0;                   ///< The most by which an instance enlarges it.
  bool opens = false;                 ///< Whether it keeps a triangle that only Motion::opens().
  uint32_t flags = 0;                 ///< MB_MESH_DOUBLE_SIDED, if an instance is.
  uint32_t joint_limit = UINT32_MAX;  ///< The joint count of its smallest skin.
};

struct Survey {
  std::vector<MeshSurvey> meshes;
  std::vector<TriangleRun> runs;
  uint64_t triangles = 0;
  uint64_t collapsed = 0;  ///< Triangles with two corners that always coincide, which are dropped.
  /// The world sizes of about a thousand triangles, spread evenly; none for a tiny scene.
  std::vector<double> sampled_sizes;

  [[nodiscard]] std::span<const TriangleRun> runsOf(uint32_t mesh) const;
};

/// Measures the scene and checks it against the rules of scene.hpp, except for the values of
/// attributes, which are checked as they are quantized. Loads meshes within `room` bytes. Throws
/// Error.
Survey surveyScene(const Scene& scene, const BakeOptions& options, uint64_t room);

/// Throws Error, naming the mesh.
[[noreturn]] void rejectMesh(const Mesh& mesh, const std::string& cause);

}  // namespace meshbake
