#pragma once

#include <memory>
#include <span>
#include <vector>

#include "import/context.hpp"

struct aiMesh;
struct aiScene;
namespace Assimp {
class Importer;
}

namespace meshbake::import {

/// What Assimp reads from a file in memory, with no post-processing. Any number of threads may each
/// have one: unlike Assimp's C functions, its Importer keeps its error to itself.
class AssimpScene {
 public:
  /// For formats that refer to no other file.
  AssimpScene(std::span<const uint8_t> bytes, const char* extension);
  ~AssimpScene();
  const aiScene* operator->() const { return scene_; }

 private:
  std::unique_ptr<Assimp::Importer> importer_;
  const aiScene* scene_;
};

/// One of an aiMesh's arrays per vertex.
struct Channel {
  MbSemantic semantic;
  uint32_t index;
  const float* values;
  size_t stride;  ///< In floats.
};

/// All but the positions. A bitangent follows its tangent, as that one's index 1.
std::vector<Channel> channelsOf(const aiMesh& source);

/// A mesh of the `picked` vertices, in the scene's conventions, with no triangles yet.
Mesh copyVertices(const aiMesh& source, std::span<const uint32_t> picked);

/// Reads a file that has nothing but meshes. Each that has triangles gets one instance and the
/// default material.
void addMeshes(Context& context, std::string_view bytes, const char* extension);

/// Assimp rounds to floats, which leaves little of a survey's coordinates. Refuses a scene in which
/// they keep fewer than `bits` bits across it.
void checkPrecision(const Scene& scene, int bits);

/// For text, which may have been floats all along.
inline constexpr int kLeastTextBits = 9;

}  // namespace meshbake::import
