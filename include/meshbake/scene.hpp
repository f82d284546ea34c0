#pragma once

// A model in memory: what importers produce and what bake() takes.
//
// World space is right-handed with Y up. Triangles are counter-clockwise from the front in mesh
// space. UVs have their origin at the top left of the image, and colours are linear, as in glTF.

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "meshbake/array.hpp"
#include "meshbake/reader.h"

namespace meshbake {

/// Limits on a model. Anything larger is refused.
inline constexpr uint64_t kMaxTriangles = 16'000'000'000;  ///< Stored, over all meshes.
inline constexpr uint64_t kMaxMeshTriangles = 1'000'000'000;
inline constexpr uint64_t kMaxInstances = 10'000'000;
inline constexpr uint64_t kMaxNodes = 20'000'000;
inline constexpr uint32_t kMaxAttributes = MB_MAX_ATTRIBUTES;  ///< Per mesh, with its position.

/// Column-major and affine: the translation is elements 12 to 14.
using Matrix = std::array<double, 16>;
inline constexpr Matrix kIdentity = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

/// One value per vertex. MbSemantic describes each kind.
struct Attribute {
  MbSemantic semantic = MB_NORMAL;
  /// Which UV, colour, joint or weight set, which morph target, or which of
  /// Scene::custom_attributes.
  uint32_t index = 0;
  Array<float> values;  ///< mbComponentCount(semantic) finite numbers per vertex.
};

/// Numbers whose meaning only the engine knows, such as glTF's `_WIND`. Vertices have them as
/// MB_CUSTOM, instances as CustomValue.
struct CustomAttribute {
  std::string name;
  uint32_t components = 1;  ///< 1 to 4. Values are padded to four with zeros.

  auto operator<=>(const CustomAttribute&) const = default;
};

struct CustomValue {
  uint32_t attribute = 0;  ///< In Scene::custom_attributes.
  std::array<float, 4> value = {};

  auto operator<=>(const CustomValue&) const = default;
};

struct MorphTarget {
  std::string name;
  float weight = 0;  ///< The weight at rest.

  auto operator<=>(const MorphTarget&) const = default;
};

struct SourceSize {
  uint64_t vertices = 0, triangles = 0;
  uint64_t bytes = 0;  ///< Of its arrays, in memory.
};

struct Mesh;

/// The arrays of a mesh that are not in memory.
struct StoredMesh {
  SourceSize size;
  /// Fills in a copy of the mesh, alike each time. Called from any thread; may throw Error.
  std::function<void(Mesh&)> read;
};

/// Triangles that are drawn with one material: a glTF primitive, or the faces of an OBJ object or
/// FBX mesh that share a material. Vertices need not be welded or all be used.
struct Mesh {
  std::string name;
  Array<float> positions;             ///< x, y, z per vertex, in mesh space; finite.
  Array<uint32_t> indices;            ///< Three per triangle.
  std::vector<Attribute> attributes;  ///< All but the position, each (semantic, index) once.
  std::vector<MorphTarget> morph_targets;
  /// Per triangle, its index in the source's primitive. Empty means 0, 1, 2, and so on.
  Array<uint32_t> triangle_ids = {};
  /// If it is set, the arrays above, the attributes' too, are empty: see sizeOf() and LoadedMesh.
  /// An import does that only to keep to ImportOptions::memory.
  std::shared_ptr<const StoredMesh> stored = {};

  [[nodiscard]] size_t vertexCount() const { return positions.size() / 3; }
  [[nodiscard]] size_t triangleCount() const { return indices.size() / 3; }
};

SourceSize sizeOf(const Mesh& mesh);

/// A mesh with its arrays: the given one, which must outlive this, or a copy if it is stored.
class LoadedMesh {
 public:
  LoadedMesh() = default;
  explicit LoadedMesh(const Mesh& mesh);

  const Mesh& operator*() const { return *mesh_; }
  const Mesh* operator->() const { return mesh_; }

 private:
  std::unique_ptr<Mesh> copy_;
  const Mesh* mesh_ = nullptr;
};

/// Where the bytes of an image are. A pack does not carry them. See readImage().
struct SourceImage {
  std::string name = {};
  std::string mime_type = {};  ///< If the source states it.
  bool embedded = false;       ///< It is a part of the model, and no file of its own.
  /// The file that holds it, which need not exist. Empty if `bytes` does, or if it is out of reach:
  /// behind a URL, or outside the root folder.
  std::filesystem::path file = {};
  uint64_t offset = 0, size = 0;  ///< The part of `file` that an embedded image is.
  Array<uint8_t> bytes = {};
};

struct Sampler {
  MbWrap wrap_u = MB_WRAP_REPEAT, wrap_v = MB_WRAP_REPEAT;
  MbFilter mag_filter = MB_FILTER_ANY, min_filter = MB_FILTER_ANY;

  auto operator<=>(const Sampler&) const = default;
};

/// A material's use of an image.
struct Texture {
  /// baseColor, metallicRoughness, normal, occlusion, emissive, or the source's name for it.
  std::string slot;
  /// A path relative to the model, with `/` and no escapes, or a URL; for an embedded image, `#`
  /// and its index or name.
  std::string uri;
  uint32_t uv_set = 0;
  /// What remains to be applied to the UVs, as in KHR_texture_transform.
  std::array<float, 2> offset = {0, 0};
  std::array<float, 2> scale = {1, 1};
  float rotation = 0;
  Sampler sampler = {};
  float strength = 1;         ///< A normal map's scale, or an occlusion map's strength.
  uint32_t image = MB_NONE;   ///< In Scene::images. Textures with one `uri` share one.
  uint32_t source = MB_NONE;  ///< The `index` by which Material::extensions knows it.

  auto operator<=>(const Texture&) const = default;
};

struct Material {
  std::string name;
  std::array<float, 4> base_color = {1, 1, 1, 1};
  std::array<float, 3> emissive = {0, 0, 0};
  float metallic = 0;
  float roughness = 1;
  float alpha_cutoff = 0.5F;
  MbAlphaMode alpha_mode = MB_ALPHA_OPAQUE;
  bool double_sided = false;
  std::vector<Texture> textures;
  uint32_t source = MB_NONE;  ///< Its index in the source; MB_NONE for a default material.
  bool unlit = false;
  /// glTF's `extensions` object as JSON, or empty. What the fields above hold, they override:
  /// `emissive` includes the strength, and a texture's transform may have gone into the UVs.
  std::string extensions = {};
  std::string extras = {};  ///< As in Node.
};

/// The parts of a matrix that an animation replaces. See mbComposeMatrix().
struct Trs {
  std::array<double, 3> translation = {0, 0, 0};
  std::array<double, 4> rotation = {0, 0, 0, 1};
  std::array<double, 3> scale = {1, 1, 1};

  auto operator<=>(const Trs&) const = default;
};

/// A node of the source's tree. (MbNode is another thing: a node of a mesh's LOD hierarchy.)
struct Node {
  std::string name = {};
  uint32_t parent = MB_NONE;  ///< An earlier node.
  Matrix matrix = kIdentity;  ///< Its space to its parent's, or to world space.
  bool hidden = false;        ///< With all that is below it.
  bool animated = false;      ///< An animation of the source moves, morphs or hides this very node.
  uint32_t source = MB_NONE;  ///< Its index in the source; MB_NONE for one that the source lacks.
  std::string extras = {};    ///< A JSON value, or empty: glTF's `extras`, FBX's user properties.
  std::optional<Trs> trs = {};  ///< Where the source has them. `matrix` must be their product.
};

struct Joint {
  std::string name;
  uint32_t parent = MB_NONE;        ///< The nearest ancestor among the skin's joints.
  Matrix inverse_bind = kIdentity;  ///< Mesh space to joint space.
  Matrix rest = kIdentity;          ///< Joint space to world space, as the model poses it.
  uint32_t node = MB_NONE;
};

struct Skin {
  std::string name;
  std::vector<Joint> joints;
  bool dual_quaternion = false;  ///< The source blends dual quaternions, and not matrices.
};

/// One placement of a mesh. A node whose mesh has three materials makes three instances.
struct Instance {
  std::string name;  ///< The node's.
  uint32_t mesh = 0;
  uint32_t material = 0;
  uint32_t skin = MB_NONE;
  /// Mesh space to world space. It takes no room in a pack if it is, bit for bit, what
  /// worldMatrices() gives for its node.
  Matrix matrix = kIdentity;
  uint32_t node = MB_NONE;
  uint32_t primitive = 0;  ///< Its place among the primitives of the node's mesh in the source.
  std::vector<CustomValue> custom = {};  ///< In ascending order of attribute.
};

struct Scene {
  std::vector<Mesh> meshes;
  std::vector<Material> materials;
  std::vector<Skin> skins;
  std::vector<Instance> instances;
  std::vector<Node> nodes = {};  ///< May be empty.
  std::vector<SourceImage> images = {};
  std::vector<CustomAttribute> custom_attributes = {};
};

Matrix compose(const Trs& trs);

/// Per node, its space to world space.
std::vector<Matrix> worldMatrices(std::span<const Node> nodes);

/// Per node, whether it or an ancestor is hidden.
std::vector<bool> hiddenNodes(std::span<const Node> nodes);

/// The bytes of an image as the source has them, or none if it is out of reach. Throws Error if its
/// file cannot be read.
Array<uint8_t> readImage(const SourceImage& image);

}  // namespace meshbake
