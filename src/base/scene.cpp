#include "meshbake/scene.hpp"

#include "base/files.hpp"

namespace meshbake {

SourceSize sizeOf(const Mesh& mesh) {
  if (mesh.stored) return mesh.stored->size;
  uint64_t words = mesh.positions.size() + mesh.indices.size() + mesh.triangle_ids.size();
  for (const Attribute& attribute : mesh.attributes) words += attribute.values.size();
  return {mesh.vertexCount(), mesh.triangleCount(), words * sizeof(float)};
}

LoadedMesh::LoadedMesh(const Mesh& mesh) : mesh_(&mesh) {
  if (!mesh.stored) return;
  copy_ = std::make_unique<Mesh>(mesh);
  copy_->stored = {};
  mesh.stored->read(*copy_);
  mesh_ = copy_.get();
}

Matrix compose(const Trs& trs) {
  Matrix matrix;
  mbComposeMatrix(trs.translation.data(), trs.rotation.data(), trs.scale.data(), matrix.data());
  return matrix;
}

std::vector<Matrix> worldMatrices(std::span<const Node> nodes) {
  std::vector<Matrix> worlds;
  worlds.reserve(nodes.size());
  for (const Node& node : nodes) {
    Matrix world = node.matrix;
    if (node.parent != MB_NONE) {
      mbMultiplyMatrices(worlds.at(node.parent).data(), world.data(), world.data());
    }
    worlds.push_back(world);
  }
  return worlds;
}

std::vector<bool> hiddenNodes(std::span<const Node> nodes) {
  std::vector<bool> hidden;
  hidden.reserve(nodes.size());
  for (const Node& node : nodes) {
    hidden.push_back(node.hidden || (node.parent != MB_NONE && hidden.at(node.parent)));
  }
  return hidden;
}

Array<uint8_t> readImage(const SourceImage& image) {
  if (image.file.empty()) return image.bytes;
  if (!image.embedded) return readFile(image.file);
  Array<uint8_t> bytes(image.size);
  InputFile(image.file).read(image.offset, bytes);
  return bytes;
}

}  // namespace meshbake
