#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "import/gltf/accessor.hpp"
#include "import/gltf/materials.hpp"

namespace meshbake::import::gltf {

/// Adds a file's primitives to the scene as nodes come to use them. They are checked and sized
/// one by one, then all read in parallel.
class Meshes {
 public:
  struct Primitive {
    uint32_t mesh;  ///< In the scene.
    uint32_t material;
    bool skinned;
    uint32_t index = 0;  ///< Among the glTF mesh's.
  };

  Meshes(Context& context, Json root, Buffers& buffers, Accessors& accessors);

  [[nodiscard]] size_t count() const { return list_.size(); }

  /// The triangle primitives of a glTF mesh, until the next call. `weights` are the node's morph
  /// weights, if any.
  const std::vector<Primitive>& use(uint32_t mesh, Json weights);

  /// The scene's index for a custom attribute, or MB_NONE if it is a matrix, which is left out.
  uint32_t useCustom(std::string_view name, uint32_t components);

  /// Fills in the scene's meshes, or leaves them in the file if they are too large to keep.
  void read();

 private:
  /// The accessor behind one attribute.
  struct Stream {
    MbSemantic semantic;
    uint32_t index;
    uint32_t accessor;
    uint32_t draco_id;  ///< Or MB_NONE.
    auto operator<=>(const Stream&) const = default;
  };

  /// All that decides a mesh's content. Primitives that agree on it are one mesh.
  struct Recipe {
    std::vector<Stream> streams;  ///< Sorted, so the position is first.
    uint32_t indices = MB_NONE;
    uint32_t draco_view = MB_NONE;
    uint32_t mode = 0;
    std::vector<UvTransform> uv_transforms;
    std::vector<MorphTarget> morph_targets;
    uint32_t tangent_uv_set = 0;  ///< If tangents are to be generated.
    auto operator<=>(const Recipe&) const = default;
  };

  struct Plan {
    const Recipe* recipe;
    std::vector<Accessor> streams;
    std::optional<Accessor> indices;
    std::optional<Bytes> draco;
    /// It draws a small part of its vertices, which other primitives are likely to share.
    bool partial = false;
    SourceSize size = {};

    /// Whether reading it again is about as quick as reading a scratch file.
    [[nodiscard]] bool isPlain() const;
  };

  /// Whole accessors that partial plans pick from, by accessor and width; or none, if they are
  /// too large to keep.
  using Pool = std::map<std::pair<uint32_t, uint32_t>, Array<float>>;

  std::optional<Primitive> add(Json mesh, Json primitive, Json weights);
  void addStreams(Json attributes, Json draco_ids, uint32_t target, Recipe& recipe);
  std::optional<Plan> makePlan(const Recipe& recipe, Json draco);
  Pool readPool();
  /// A plain plan needs no context.
  static void readMesh(const Plan& plan, const Pool& pool, Context* context, Mesh& mesh);
  void leaveInFile(const Plan& plan, Mesh& mesh) const;

  Context& context_;
  Buffers& buffers_;
  Accessors& accessors_;
  Materials materials_;
  std::vector<Json> list_;
  std::vector<std::optional<std::vector<Primitive>>> primitives_;
  std::optional<std::vector<Primitive>> weighted_;  ///< For the last node that had weights.
  std::map<Recipe, uint32_t> by_recipe_;            ///< MB_NONE if it has no triangles.
  std::vector<Plan> plans_;                         ///< One per mesh of the scene.
  uint64_t triangle_count_ = 0;
  uint64_t line_sets_ = 0;
  uint64_t point_sets_ = 0;
  uint64_t empty_primitives_ = 0;
  std::vector<bool> used_;  ///< Per mesh of the file.
  std::map<CustomAttribute, uint32_t> custom_;
  std::set<std::string> unknown_attributes_;
};

}  // namespace meshbake::import::gltf
