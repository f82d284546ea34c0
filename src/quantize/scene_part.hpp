#pragma once

#include <span>
#include <vector>

#include "quantize/survey.hpp"

namespace meshbake {

/// The meshes of some instances.
struct MeshUses {
  MeshUses(const Scene& scene, std::span<const uint32_t> instances);

  std::vector<uint32_t> places;  ///< Per instance, in `meshes`.
  Array<uint32_t> meshes;        ///< Each once, in order of first use.
};

/// Some instances of a scene, with their meshes in memory. Both keep their order, and are numbered
/// from 0.
struct ScenePart {
  struct Use {
    uint32_t mesh;
    const Matrix& matrix;
  };

  /// `chosen` are in ascending order, and their meshes have triangles.
  ScenePart(const Scene& scene, const Survey& survey, std::vector<uint32_t> chosen);

  [[nodiscard]] const Mesh& mesh(size_t m) const { return *loaded[m]; }
  [[nodiscard]] const Mesh& meshOf(uint32_t instance) const {
    return mesh(instances[instance].mesh);
  }
  [[nodiscard]] size_t meshCount() const { return loaded.size(); }
  /// Its number for an instance of the scene, or MB_NONE.
  [[nodiscard]] uint32_t find(uint32_t source) const;

  /// Its own of a value per mesh of the scene.
  [[nodiscard]] std::vector<float> perMesh(std::span<const float> values) const;
  /// Likewise for IDs per instance, which it numbers again from 0.
  [[nodiscard]] std::vector<uint32_t> perInstance(std::span<const uint32_t> ids) const;

  std::vector<uint32_t> mesh_sources, instance_sources;  ///< Their numbers in the scene.
  std::vector<LoadedMesh> loaded;
  std::vector<Use> instances;
  std::vector<MeshSurvey> surveys;
  std::vector<TriangleRun> runs;
};

/// Per mesh of a part, the hashPosition() of some of its vertices.
using PositionLists = std::vector<std::vector<uint64_t>>;

}  // namespace meshbake
