#pragma once

// What the CPU rasterizer draws: the meshlets of a frame that pass the tests of LOD and culling.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "preview/frame.hpp"
#include "preview/shaders/shading.h"

namespace meshbake::preview {

/// A meshlet of an instance, in its decoded page.
class DrawnMeshlet {
 public:
  uint32_t number;     ///< In its MeshletList; below kMaxFrameMeshlets.
  uint32_t placement;  ///< In the model.

  [[nodiscard]] uint32_t vertexCount() const { return meshlet_->desc.vertexCount; }
  [[nodiscard]] uint32_t triangleCount() const { return meshlet_->desc.primCount; }
  [[nodiscard]] bool isDoubleSided() const;
  [[nodiscard]] const shading::Material& material() const;
  [[nodiscard]] shading::MeshletFacts facts() const;
  /// In mesh space.
  [[nodiscard]] MbBounds bounds() const;

  [[nodiscard]] glm::uvec3 corners(uint32_t triangle) const;
  /// These three are posed and in view space.
  [[nodiscard]] glm::vec3 position(uint32_t vertex) const;
  [[nodiscard]] shading::Vertex vertex(uint32_t vertex) const;
  [[nodiscard]] shading::Triangle triangle(uint32_t triangle) const {
    const glm::uvec3 local = corners(triangle);
    return {vertex(local.x), vertex(local.y), vertex(local.z)};
  }

 private:
  friend class MeshletList;
  const Model* model_;
  const shared::Uniforms* uniforms_;
  const shared::Instance* instance_;
  const shared::Meshlet* meshlet_;
  shared::Words pool_;
};

class MeshletList {
 public:
  /// Decodes the pages that the frame needs, on all cores. With a `pixel`, only those that may
  /// reach it.
  MeshletList(const Model& model, const Settings& settings, std::optional<glm::uvec2> pixel = {});

  /// With those that are not drawn.
  [[nodiscard]] uint32_t size() const { return size_; }
  /// Calls `visit` on any thread for each meshlet that is drawn.
  void forEach(const std::function<void(const DrawnMeshlet&)>& visit) const;
  /// By DrawnMeshlet::number. Culling does not change the order of the numbers.
  [[nodiscard]] DrawnMeshlet at(uint32_t number) const;

 private:
  [[nodiscard]] DrawnMeshlet inStretch(size_t stretch, uint32_t offset) const;

  const Model& model_;
  Frame frame_;
  std::vector<uint32_t> first_numbers_;  ///< Per stretch.
  uint32_t size_ = 0;
  std::vector<Array<shared::Meshlet>> pages_;
};

}  // namespace meshbake::preview
