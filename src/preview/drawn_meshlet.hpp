#pragma once

// What the CPU rasterizer draws: the meshlets of a frame that pass the tests of LOD and culling.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "preview/frame.hpp"
#include "preview/shaders/fetch.h"
#include "preview/tables.hpp"

namespace meshbake::preview {

/// A meshlet of an instance, in its decoded page.
class DrawnMeshlet {
 public:
  uint32_t number;     ///< In its MeshletList; below kMaxFrameMeshlets.
  uint32_t placement;  ///< In the model.

  [[nodiscard]] uint32_t vertexCount() const { return from_.meshlet.vertexCount; }
  [[nodiscard]] uint32_t triangleCount() const { return from_.meshlet.primCount; }
  [[nodiscard]] bool isDoubleSided() const {
    return (from_.instance.flags & shared::kDoubleSided) != 0;
  }
  [[nodiscard]] const shading::Material& material() const {
    return world_->materials.at[from_.instance.material];
  }
  [[nodiscard]] shading::MeshletFacts facts() const {
    return factsOf(*world_, from_, cluster_, id_);
  }
  /// In mesh space.
  [[nodiscard]] MbBounds bounds() const { return boundsOf(*world_, from_.pool, cluster_); }

  [[nodiscard]] glm::uvec3 corners(uint32_t triangle) const {
    const auto [a, b, c] = fetchCorners(from_, triangle);
    return {a, b, c};
  }
  /// These three are posed and in view space.
  [[nodiscard]] glm::vec3 position(uint32_t vertex) const {
    return fetchPosition(*world_, from_, vertex);
  }
  [[nodiscard]] shading::Vertex vertex(uint32_t vertex) const;
  [[nodiscard]] shading::Triangle triangle(uint32_t triangle) const;

 private:
  friend class MeshletList;
  const shared::World* world_;
  shared::Cluster cluster_;
  uint32_t id_;
  shared::Fetcher from_;
};

class MeshletList {
 public:
  /// Decodes the pages that the frame needs, on all cores. With a `pixel`, only those that may
  /// reach it.
  MeshletList(const Model& model, const Settings& settings, std::optional<glm::uvec2> pixel = {});
  MeshletList(const MeshletList&) = delete;

  /// With those that are not drawn.
  [[nodiscard]] uint32_t size() const { return size_; }
  /// Calls `visit` on any thread for each meshlet that is drawn.
  void forEach(const std::function<void(const DrawnMeshlet&)>& visit) const;
  /// By DrawnMeshlet::number. Culling does not change the order of the numbers.
  [[nodiscard]] DrawnMeshlet at(uint32_t number) const;

 private:
  [[nodiscard]] DrawnMeshlet inStretch(size_t stretch, uint32_t offset) const;

  Tables tables_;
  shared::World world_;
  std::vector<Stretch> stretches_;
  std::vector<uint32_t> first_numbers_;  ///< Per stretch.
  uint32_t size_ = 0;
  std::vector<Array<uint32_t>> pages_;
};

}  // namespace meshbake::preview
