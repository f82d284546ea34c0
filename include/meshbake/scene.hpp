#pragma once

// A model in memory: what importers produce and what bake() takes.
//
// World space is right-handed with Y up. Triangles are counter-clockwise from the front in mesh
// space. UVs have their origin at the top left of the image, and colours are linear, as in glTF.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "meshbake/array.hpp"
#include "meshbake/reader.h"

namespace meshbake {

/// Limits on a model. Anything larger is refused.
inline constexpr uint64_t kMaxTriangles = 1'000'000'000;  ///< Stored, over all meshes.
inline constexpr uint64_t kMaxInstances = 10'000'000;
inline constexpr uint32_t kMaxAttributes = MB_MAX_ATTRIBUTES;  ///< Per mesh, with its position.

/// Column-major and affine: the translation is elements 12 to 14.
using Matrix = std::array<double, 16>;
inline constexpr Matrix kIdentity = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

/// One value per vertex. MbSemantic describes each kind.
struct Attribute {
  MbSemantic semantic = MB_NORMAL;
  uint32_t index = 0;   ///< Which UV, colour, joint or weight set, or which morph target.
  Array<float> values;  ///< mbComponentCount(semantic) finite numbers per vertex.
};

struct MorphTarget {
  std::string name;
  float weight = 0;  ///< The weight at rest.

  auto operator<=>(const MorphTarget&) const = default;
};

/// Triangles that are drawn with one material: a glTF primitive, or the faces of an OBJ object or
/// FBX mesh that share a material. Vertices need not be welded or all be used.
struct Mesh {
  std::string name;
  Array<float> positions;             ///< x, y, z per vertex, in mesh space; finite.
  Array<uint32_t> indices;            ///< Three per triangle.
  std::vector<Attribute> attributes;  ///< All but the position, each (semantic, index) once.
  std::vector<MorphTarget> morph_targets;

  [[nodiscard]] size_t vertexCount() const { return positions.size() / 3; }
  [[nodiscard]] size_t triangleCount() const { return indices.size() / 3; }
};

/// A reference to an image, which the pack does not carry.
struct Texture {
  /// baseColor, metallicRoughness, normal, occlusion, emissive, or the source's name for it.
  std::string slot;
  std::string uri;  ///< A relative path or a URL; for an embedded image, `#` and its index or name.
  uint32_t uv_set = 0;
  /// What remains to be applied to the UVs, as in KHR_texture_transform.
  std::array<float, 2> offset = {0, 0};
  std::array<float, 2> scale = {1, 1};
  float rotation = 0;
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
};

struct Joint {
  std::string name;
  uint32_t parent = MB_NONE;        ///< The nearest ancestor among the skin's joints.
  Matrix inverse_bind = kIdentity;  ///< Mesh space to joint space.
  Matrix rest = kIdentity;          ///< Joint space to world space, as the model poses it.
};

struct Skin {
  std::string name;
  std::vector<Joint> joints;
};

/// One placement of a mesh. A node whose mesh has three materials makes three instances.
struct Instance {
  std::string name;  ///< The node's.
  uint32_t mesh = 0;
  uint32_t material = 0;
  uint32_t skin = MB_NONE;
  Matrix matrix = kIdentity;  ///< Mesh space to world space.
};

struct Scene {
  std::vector<Mesh> meshes;
  std::vector<Material> materials;
  std::vector<Skin> skins;
  std::vector<Instance> instances;
};

}  // namespace meshbake
