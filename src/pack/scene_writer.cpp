#include "pack/scene_writer.hpp"

#include <algorithm>
#include <utility>

#include "format/numbers.hpp"

namespace meshbake {
namespace {

using namespace format;

/// Up to this many matrices take a few hundred bytes as they are. That is not worth shutting out
/// readers of version 1.0, which cannot work them out from the nodes.
constexpr size_t kFewMatrices = 8;

Affine toAffine(const Matrix& m) {
  Affine affine;
  for (size_t i = 0; i < affine.size(); ++i) affine[i] = m[i / 3 * 4 + i % 3];
  return affine;
}

class SceneWriter {
 public:
  SceneWriter(Directory& directory, const Scene& scene, std::span<const MeshPlan> plans)
      : directory_(directory),
        scene_(scene),
        plans_(plans),
        mesh_ids_(scene.meshes.size(), MB_NONE) {}

  void write(std::span<const uint32_t> matrix_ids) {
    addMeshes();
    addMaterials();
    for (const CustomAttribute& attribute : scene_.custom_attributes) {
      directory_.addMoreText(attribute.name);
      add(CustomRow{attribute.components});
    }
    addTree();
    addSkins();
    addInstances(matrix_ids);
  }

 private:
  template <class Row>
  void add(const Row& row) {
    directory_.table<Row>().push_back(row);
  }

  void addMeshes() {
    for (uint32_t id = 0; id < plans_.size(); ++id) {
      const uint32_t source = plans_[id].source;
      if (source != MB_NONE) mesh_ids_[source] = id;
      directory_.addText(source == MB_NONE ? "assembly"
                                           : std::string_view(scene_.meshes[source].name));
    }
    for (const MeshPlan& plan : plans_) {
      if ((plan.record.flags & MB_MESH_MORPHED) == 0) continue;
      for (const MorphTarget& target : scene_.meshes[plan.source].morph_targets) {
        directory_.addText(target.name);
        add(MorphRow{target.weight});
      }
    }
  }

  void addMaterials() {
    for (const Material& m : scene_.materials) {
      directory_.addText(m.name);
      add(MaterialRow{m.base_color, m.emissive, m.metallic, m.roughness, m.alpha_cutoff,
                      m.alpha_mode, m.double_sided ? 1U : 0U,
                      static_cast<uint32_t>(m.textures.size())});
      const bool has_json = !m.extensions.empty() || !m.extras.empty();
      add(More<MaterialRow>{m.source, m.unlit ? 1U : 0U, has_json ? 1U : 0U});
      if (!has_json) continue;
      directory_.addMoreText(m.extensions);
      directory_.addMoreText(m.extras);
    }
    for (const Material& material : scene_.materials) {
      for (const Texture& t : material.textures) {
        directory_.addText(t.slot);
        directory_.addText(t.uri);
        add(TextureRow{t.uv_set, t.offset, t.scale, t.rotation});
        const Sampler& s = t.sampler;
        add(More<TextureRow>{s.wrap_u, s.wrap_v, s.mag_filter, s.min_filter, t.strength, t.source});
      }
    }
  }

  void addNumbers(std::span<const double> numbers) {
    for (const double number : numbers) {
      const uint32_t code = recent_.codeOf(number);
      add(NumberRow{static_cast<uint8_t>(code)});
      if (code == kNewFloat) add(static_cast<float>(number));
      if (code == kNewDouble) add(number);
      recent_.note(number);
    }
  }

  /// Returns the flag of the numbers that it added, if any.
  uint32_t addTransform(const Node& node) {
    if (node.trs && *node.trs != Trs()) {
      addNumbers(node.trs->translation);
      addNumbers(node.trs->rotation);
      addNumbers(node.trs->scale);
      return kHasPose;
    }
    if (node.matrix == kIdentity) return 0;
    addNumbers(toAffine(node.matrix));
    return kHasMatrix;
  }

  void addTree() {
    std::vector<std::string_view> implied_names(scene_.nodes.size());
    for (size_t i = scene_.instances.size(); i-- > 0;) {
      const Instance& instance = scene_.instances[i];
      if (instance.node != MB_NONE && mesh_ids_[instance.mesh] != MB_NONE) {
        implied_names[instance.node] = instance.name;
      }
    }
    uint32_t source = MB_NONE;
    for (uint32_t i = 0; i < scene_.nodes.size(); ++i) {
      const Node& node = scene_.nodes[i];
      uint32_t flags = addTransform(node);
      if (node.hidden) flags |= kHidden;
      if (node.animated) flags |= kAnimated;
      if (node.name != implied_names[i]) {
        flags |= kHasName;
        directory_.addMoreText(node.name);
      }
      if (!node.extras.empty()) {
        flags |= kHasExtras;
        directory_.addMoreText(node.extras);
      }
      add(TreeRow{node.parent == MB_NONE ? 0 : i - node.parent,
                  zigzag(node.source - std::exchange(source, node.source)), flags});
    }
  }

  void addSkins() {
    for (const Skin& skin : scene_.skins) {
      directory_.addText(skin.name);
      add(SkinRow{static_cast<uint32_t>(skin.joints.size())});
      add(More<SkinRow>{skin.dual_quaternion ? 1U : 0U});
    }
    for (const Skin& skin : scene_.skins) {
      for (const Joint& joint : skin.joints) {
        directory_.addText(joint.name);
        add(JointRow{toAffine(joint.inverse_bind), toAffine(joint.rest), joint.parent, 0});
        add(More<JointRow>{joint.node});
      }
    }
  }

  void addInstances(std::span<const uint32_t> matrix_ids) {
    const size_t matrix_count = size_t{std::ranges::max(matrix_ids)} + 1;
    const std::vector<Matrix> worlds =
        matrix_count > kFewMatrices ? worldMatrices(scene_.nodes) : std::vector<Matrix>();
    // The row of each matrix, and last that of the identity which leads into a node.
    std::vector<uint32_t> rows(matrix_count + 1, MB_NONE);
    uint32_t last_mesh = 0;
    uint32_t last_row = 0;
    uint32_t last_node = MB_NONE;
    for (size_t i = 0; i < scene_.instances.size(); ++i) {
      const Instance& instance = scene_.instances[i];
      const uint32_t mesh = mesh_ids_[instance.mesh];
      if (mesh == MB_NONE) continue;
      const bool in_node =
          instance.node < worlds.size() && instance.matrix == worlds[instance.node];
      if (in_node) directory_.need(kNeedNodeMatrices);
      uint32_t& row = in_node ? rows.back() : rows[matrix_ids[i]];
      if (row == MB_NONE) {
        row = static_cast<uint32_t>(directory_.table<Affine>().size());
        add(toAffine(in_node ? kIdentity : instance.matrix));
      }
      directory_.addText(instance.name);
      const bool skinned = (plans_[mesh].record.flags & MB_MESH_SKINNED) != 0;
      add(InstanceRow{mesh - std::exchange(last_mesh, mesh), row - std::exchange(last_row, row),
                      instance.material, skinned ? instance.skin : MB_NONE});
      add(More<InstanceRow>{instance.node - std::exchange(last_node, instance.node),
                            instance.primitive, in_node ? 1U : 0U,
                            static_cast<uint32_t>(instance.custom.size())});
      for (const auto& [attribute, v] : instance.custom) {
        add(MbCustomValue{attribute, {v[0], v[1], v[2], v[3]}});
      }
    }
  }

  Directory& directory_;
  const Scene& scene_;
  std::span<const MeshPlan> plans_;
  std::vector<uint32_t> mesh_ids_;  ///< Per mesh of the scene, its plan or MB_NONE.
  RecentNumbers recent_;
};

}  // namespace

void addScene(Directory& directory, const Scene& scene, std::span<const MeshPlan> plans,
              std::span<const uint32_t> matrix_ids) {
  SceneWriter(directory, scene, plans).write(matrix_ids);
}

}  // namespace meshbake
