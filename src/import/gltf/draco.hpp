#pragma once

#include <memory>

#include "import/gltf/accessor.hpp"

namespace draco {
class Mesh;
}

namespace meshbake::import::gltf {

/// A primitive compressed with KHR_draco_mesh_compression.
class DracoMesh {
 public:
  DracoMesh(Context& context, const Bytes& bytes);
  ~DracoMesh();

  [[nodiscard]] size_t vertexCount() const;
  [[nodiscard]] Array<uint32_t> indices() const;
  /// Like Accessor::readFloats(). `declared` is the accessor that describes the attribute.
  [[nodiscard]] Array<float> attribute(uint32_t id, const Accessor& declared, uint32_t width) const;

 private:
  std::unique_ptr<draco::Mesh> mesh_;
};

}  // namespace meshbake::import::gltf
