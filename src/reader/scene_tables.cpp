// The tables that tie a pack to its scene: materials, nodes, skins and instances.

#include "format/numbers.hpp"
#include "reader/table_reader.hpp"

namespace meshbake::reader {
namespace {

using namespace format;

void expand(const Affine& affine, double* matrix) {
  for (size_t column = 0; column < 4; ++column) {
    std::copy_n(&affine[column * 3], 3, matrix + column * 4);
    matrix[column * 4 + 3] = column == 3 ? 1 : 0;
  }
}

bool mirrors(const double* m) {
  return m[0] * (m[5] * m[10] - m[6] * m[9]) + m[1] * (m[6] * m[8] - m[4] * m[10]) +
             m[2] * (m[4] * m[9] - m[5] * m[8]) <
         0;
}

class SceneTables : TableReader {
 public:
  explicit SceneTables(const TableReader& reader)
      : TableReader(reader), more_texts_(pack_.arena, tables_.get<MoreText>()) {}

  bool read() {
    if (!readMaterials() || !readCustom() || !readTree() || !readSkins() || !readInstances()) {
      return false;
    }
    for (const MbSceneNode& node : std::span(info_.scene_nodes, info_.scene_node_count)) {
      if (node.name == nullptr) edit(node).name = "";
    }
    return more_texts_.valid();
  }

 private:
  [[nodiscard]] bool isNodeOrNone(uint32_t node) const {
    return node == MB_NONE || node < info_.scene_node_count;
  }

  bool readMaterials() {
    uint32_t next_texture = 0;
    const auto read_material = [&](const MaterialRow& row, MbMaterial& material) {
      const auto rest = more<MaterialRow>(&material - info_.materials);
      material.name = nextText();
      std::ranges::copy(row.base_color, material.base_color);
      std::ranges::copy(row.emissive, material.emissive);
      material.metallic = row.metallic;
      material.roughness = row.roughness;
      material.alpha_cutoff = row.alpha_cutoff;
      material.alpha_mode = row.alpha_mode;
      material.double_sided = row.double_sided;
      material.texture_count = row.texture_count;
      material.source = rest.source;
      material.unlit = rest.unlit;
      material.extensions = rest.has_json != 0 ? more_texts_.next() : "";
      material.extras = rest.has_json != 0 ? more_texts_.next() : "";
      return row.alpha_mode <= MB_ALPHA_BLEND &&
             claim<TextureRow>(next_texture, row.texture_count, material.first_texture);
    };
    const auto read_texture = [&](const TextureRow& row, MbTexture& texture) {
      const auto rest = more<TextureRow>(&texture - info_.textures);
      texture.slot = nextText();
      texture.uri = nextText();
      texture.uv_set = row.uv_set;
      std::ranges::copy(row.offset, texture.offset);
      std::ranges::copy(row.scale, texture.scale);
      texture.rotation = row.rotation;
      texture.wrap_u = rest.wrap_u;
      texture.wrap_v = rest.wrap_v;
      texture.mag_filter = rest.mag_filter;
      texture.min_filter = rest.min_filter;
      texture.strength = rest.strength;
      texture.source = rest.source;
      return validSampler(rest);
    };
    return moreFits<MaterialRow>() && moreFits<TextureRow>() &&
           readTable<MaterialRow>(info_.materials, info_.material_count, read_material) &&
           readTable<TextureRow>(info_.textures, info_.texture_count, read_texture);
  }

  bool readCustom() {
    const auto read_attribute = [&](const CustomRow& row, MbCustomAttribute& attribute) {
      attribute = {more_texts_.next(), row.components};
      return row.components >= 1 && row.components <= mbComponentCount(MB_CUSTOM);
    };
    const auto read_value = [&](const MbCustomValue& row, MbCustomValue& value) {
      value = row;
      return row.attribute < info_.custom_attribute_count;
    };
    return readTable<CustomRow>(info_.custom_attributes, info_.custom_attribute_count,
                                read_attribute) &&
           readTable<MbCustomValue>(info_.custom_values, info_.custom_value_count, read_value);
  }

  template <class Row>
  bool readNext(uint32_t& next, Row& row) {
    if (next == tables_.get<Row>().size) return false;
    row = tables_.get<Row>()[next++];
    return true;
  }

  bool readNumbers(std::span<double> numbers) {
    for (double& number : numbers) {
      NumberRow row = {};
      float narrow = 0;
      if (!readNext(next_code_, row) || row.code >= kNumberCodes ||
          (row.code == kNewFloat && !readNext(next_float_, narrow)) ||
          (row.code == kNewDouble && !readNext(next_double_, number))) {
        return false;
      }
      if (row.code != kNewDouble)
        number = row.code == kNewFloat ? narrow : recent_.valueOf(row.code);
      recent_.note(number);
    }
    return true;
  }

  bool readTransform(uint32_t flags, MbSceneNode& node) {
    node.rotation[3] = 1;
    std::ranges::fill(node.scale, 1);
    if ((flags & kHasMatrix) != 0) {
      Affine affine;
      if ((flags & kHasPose) != 0 || !readNumbers(affine)) return false;
      expand(affine, node.matrix);
      return true;
    }
    if ((flags & kHasPose) != 0 &&
        !(readNumbers(node.translation) && readNumbers(node.rotation) && readNumbers(node.scale))) {
      return false;
    }
    mbComposeMatrix(node.translation, node.rotation, node.scale, node.matrix);
    return true;
  }

  /// Leaves a null name where an instance may give one.
  bool readTree() {
    uint32_t source = MB_NONE;
    const auto read_node = [&](const TreeRow& row, MbSceneNode& node) {
      const auto index = static_cast<uint32_t>(&node - info_.scene_nodes);
      if (row.parent_distance > index || !readTransform(row.flags, node)) return false;
      node.name = (row.flags & kHasName) != 0 ? more_texts_.next() : nullptr;
      node.extras = (row.flags & kHasExtras) != 0 ? more_texts_.next() : "";
      node.parent = row.parent_distance == 0 ? MB_NONE : index - row.parent_distance;
      node.source = source += unzigzag(row.source_step);
      node.flags = row.flags & (kHidden | kAnimated | kHasMatrix);
      if ((row.flags & kHidden) != 0) node.flags |= MB_SCENE_NODE_UNSEEN;
      std::ranges::copy(node.matrix, node.world);
      if (node.parent != MB_NONE) {
        const MbSceneNode& parent = info_.scene_nodes[node.parent];
        node.flags |= parent.flags & MB_SCENE_NODE_UNSEEN;
        mbMultiplyMatrices(parent.world, node.matrix, node.world);
      }
      return true;
    };
    return readTable<TreeRow>(info_.scene_nodes, info_.scene_node_count, read_node);
  }

  bool readSkins() {
    uint32_t next_joint = 0;
    const auto read_skin = [&](const SkinRow& row, MbSkin& skin) {
      skin = {nextText(), 0, row.joint_count, more<SkinRow>(&skin - info_.skins).dual_quaternion};
      return claim<JointRow>(next_joint, row.joint_count, skin.first_joint);
    };
    const auto read_joint = [&](const JointRow& row, MbJoint& joint) {
      joint.name = nextText();
      joint.parent = row.parent;
      expand(row.inverse_bind, joint.inverse_bind);
      expand(row.rest, joint.rest);
      joint.node = more<JointRow>(&joint - info_.joints).node;
      return isNodeOrNone(joint.node);
    };
    const auto parents_valid = [&](const MbSkin& skin) {
      return jointsFormTrees(std::span(info_.joints + skin.first_joint, skin.joint_count));
    };
    return moreFits<SkinRow>() && moreFits<JointRow>() &&
           readTable<SkinRow>(info_.skins, info_.skin_count, read_skin) &&
           readTable<JointRow>(info_.joints, info_.joint_count, read_joint) &&
           std::all_of(info_.skins, info_.skins + info_.skin_count, parents_valid);
  }

  void tieToNode(MbInstance& instance, bool in_node) {
    MbSceneNode& node = edit(info_.scene_nodes[instance.node]);
    if (node.name == nullptr) node.name = instance.name;
    if (in_node) mbMultiplyMatrices(node.world, instance.matrix, instance.matrix);
    if ((node.flags & MB_SCENE_NODE_UNSEEN) != 0) instance.flags |= MB_INSTANCE_HIDDEN;
    if (!std::ranges::equal(instance.matrix, node.world)) instance.flags |= MB_INSTANCE_OFFSET;
  }

  bool readInstances() {
    const std::span limits = pack_.arena.take<uint32_t>(info_.mesh_count);
    std::ranges::fill(limits, UINT32_MAX);
    pack_.joint_limits = limits.data();
    uint32_t mesh = 0;
    uint32_t transform = 0;
    uint32_t node = MB_NONE;
    uint32_t next_value = 0;
    const auto read_instance = [&](const InstanceRow& row, MbInstance& instance) {
      const auto rest = more<InstanceRow>(&instance - info_.instances);
      mesh += row.mesh_delta;
      transform += row.transform_delta;
      node += rest.node_delta;
      if (mesh >= limits.size() || transform >= tables_.get<Affine>().size ||
          row.material >= info_.material_count ||
          (row.skin != MB_NONE && row.skin >= info_.skin_count) || !isNodeOrNone(node) ||
          (rest.in_node != 0 && node == MB_NONE)) {
        return false;
      }
      instance = {nextText(), mesh, row.material,   row.skin, 0,
                  {},         node, rest.primitive, 0,        rest.custom_value_count,
                  MB_NONE};
      expand(tables_.get<Affine>()[transform], instance.matrix);
      if (node != MB_NONE) tieToNode(instance, rest.in_node != 0);
      if (mirrors(instance.matrix)) instance.flags |= MB_INSTANCE_MIRRORED;
      if (row.skin != MB_NONE) {
        limits[mesh] = std::min(limits[mesh], info_.skins[row.skin].joint_count);
      }
      return claim<MbCustomValue>(next_value, rest.custom_value_count, instance.first_custom_value);
    };
    return limits.size() == info_.mesh_count && moreFits<InstanceRow>() &&
           readTable<InstanceRow>(info_.instances, info_.instance_count, read_instance);
  }

  Texts more_texts_;
  RecentNumbers recent_;
  uint32_t next_code_ = 0;
  uint32_t next_float_ = 0;
  uint32_t next_double_ = 0;
};

}  // namespace

bool readSceneTables(const TableReader& reader) {
  return SceneTables(reader).read();
}

}  // namespace meshbake::reader
