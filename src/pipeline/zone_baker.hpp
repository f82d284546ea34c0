#pragma once

#include <functional>
#include <span>

#include "pack/paging.hpp"
#include "pack/triangle_ids.hpp"
#include "pipeline/bake.hpp"
#include "pipeline/pins.hpp"
#include "quantize/weld.hpp"

namespace meshbake {

/// What the zones of one bake share. Each changes only the plans of its own meshes.
struct BakePlan {
  Partitioner partitioner;
  const BakeOptions& options;
  const Precision& precision;
  std::vector<MeshPlan>& meshes;
  std::span<const uint32_t> plan_of;      ///< Per mesh of the scene.
  std::function<void(uint64_t)> advance;  ///< Told of triangles that are done, from any thread.
};

/// Takes the meshes of one zone through the stages. A chunk goes through them on one thread while
/// it is in cache.
class ZoneBaker {
 public:
  ZoneBaker(const BakePlan& plan, const ScenePart& zone);

  /// Without LOD.
  Pages makePages();
  /// With LOD. Its groups count from 0.
  lod::Hierarchy makeLevels(const Pins& pins, SceneObjects& objects);
  /// Call last, with the pages of either.
  void finish(Pages& pages);

 private:
  struct Task {
    uint32_t mesh, chunk;  ///< The mesh is the zone's.
    double position_error = 0;
  };

  [[nodiscard]] uint32_t planOf(uint32_t mesh) const {
    return plan_.plan_of[zone_.mesh_sources[mesh]];
  }
  template <class Body>
  void forEachPart(const Body& body);
  MeshletPatch makePart(Task& task);

  const BakePlan& plan_;
  const BakeOptions& options_;
  const ScenePart& zone_;
  std::vector<VertexQuantizer> quantizers_;  ///< Per mesh.
  std::vector<Chunks> chunks_;               ///< Per mesh.
  std::vector<Task> tasks_;
  std::vector<KeyedTriangles> source_triangles_;  ///< Per task, for the triangles' ids.
};

}  // namespace meshbake
