// Turns the directory's tables into the public records, trusting no count or index in them.

#include <algorithm>
#include <cmath>

#include "reader/pack.hpp"
#include "reader/tables.hpp"

namespace meshbake::reader {
namespace {

using namespace format;

void expand(const Affine& affine, double* matrix) {
  for (size_t column = 0; column < 4; ++column) {
    std::copy_n(&affine[column * 3], 3, matrix + column * 4);
    matrix[column * 4 + 3] = column == 3 ? 1 : 0;
  }
}

bool mirrors(const Affine& m) {
  return m[0] * (m[4] * m[8] - m[5] * m[7]) + m[1] * (m[5] * m[6] - m[3] * m[8]) +
             m[2] * (m[3] * m[7] - m[4] * m[6]) <
         0;
}

bool validBox(MbFloat3 low, MbFloat3 high) {
  const auto valid = [](float a, float b) {
    return std::isfinite(a) && std::isfinite(b) && a <= b;
  };
  return valid(low.x, high.x) && valid(low.y, high.y) && valid(low.z, high.z);
}

bool validAttribute(const MbAttribute& a) {
  if (a.semantic > MB_MORPH_TANGENT || a.encoding > MB_ENCODING_FLOAT) return false;
  if (a.compact_bytes != 0 && a.compact_bytes != compactBytes(a)) return false;
  if (a.semantic == MB_POSITION) return a.encoding == MB_ENCODING_GRID;
  if (a.semantic == MB_JOINTS) return a.encoding == MB_ENCODING_GRID && a.step == 1;
  if (a.encoding == MB_ENCODING_FLOAT) return a.compact_bytes == 0;
  return a.encoding == MB_ENCODING_GRID || ((a.semantic == MB_NORMAL || a.semantic == MB_TANGENT) &&
                                            a.step >= 0x1p-15F && a.step <= 1);
}

/// Each read method returns whether its tables keep the rules.
class DirectoryReader {
 public:
  explicit DirectoryReader(MbPack& pack) : pack_(pack), info_(pack.info) {}

  MbResult read(std::span<const uint8_t> directory) {
    if (const MbResult result = tables_.read(directory); result != MB_OK) return result;
    const bool valid = readInfo() && readMeshes() && readMaterials() && readSkins() &&
                       readInstances() && readPages() && linkSegments() && readNodes() &&
                       readStreams() && text_valid_;
    if (pack_.arena.result() != MB_OK) return pack_.arena.result();
    return valid ? MB_OK : MB_ERROR_MALFORMED;
  }

 private:
  /// Makes a record per row and has `convert(row, record)` fill and judge it.
  template <class Row, class Record, class Convert>
  bool readTable(const Record*& records, uint32_t& count, Convert convert) {
    const Table<Row>& table = tables_.get<Row>();
    const std::span made = pack_.arena.take<Record>(table.size);
    if (made.size() != table.size) return false;
    records = made.data();
    count = table.size;
    for (uint32_t i = 0; i < table.size; ++i) {
      made[i] = {};
      if (!convert(table[i], made[i])) return false;
    }
    return true;
  }

  /// Claims the next `count` rows of a table that its owners share out in order.
  template <class Row>
  bool claim(uint32_t& next, uint32_t count, uint32_t& first) {
    if (count > tables_.get<Row>().size - next) return false;
    first = next;
    next += count;
    return true;
  }

  const char* nextText() {
    const auto end = std::find(text_.begin(), text_.end(), '\0');
    text_valid_ = text_valid_ && end != text_.end();
    if (!text_valid_) return "";
    const char* text = text_.data();
    text_ = {end + 1, text_.end()};
    return text;
  }

  [[nodiscard]] bool has(uint32_t flag) const { return (info_.flags & flag) != 0; }

  /// The records are ours until the pack is open.
  template <class Record>
  static Record& edit(const Record& record) {
    return const_cast<Record&>(record);
  }

  bool readInfo() {
    const Table<char>& text = tables_.get<char>();
    text_ = pack_.arena.take<char>(text.size);
    std::copy_n(text.columns, text_.size(), text_.data());
    if (tables_.get<InfoRow>().size != 1) return false;
    const InfoRow row = tables_.get<InfoRow>()[0];
    info_.flags = row.flags;
    info_.max_vertices = row.max_vertices;
    info_.max_triangles = row.max_triangles;
    info_.root_page_count = row.root_page_count;
    info_.source_triangles = row.source_triangles;
    info_.tool_version = nextText();
    info_.settings = nextText();
    return row.max_vertices >= 3 && row.max_vertices <= kMaxMeshletSize && row.max_triangles >= 1 &&
           row.max_triangles <= kMaxMeshletSize;
  }

  /// The attributes are sets that each begin with a position, and ascend from there.
  bool readAttributes() {
    uint64_t previous = UINT64_MAX;
    return readTable<MbAttribute>(
        info_.attributes, info_.attribute_count, [&](const MbAttribute& row, MbAttribute& out) {
          const uint64_t key = uint64_t{row.semantic} << 32 | row.index;
          const bool ordered = row.semantic == MB_POSITION ? key == 0 : key > previous;
          previous = key;
          out = row;
          return ordered && validAttribute(row);
        });
  }

  [[nodiscard]] bool validSet(uint64_t first, uint64_t count) const {
    if (count == 0 || count > MB_MAX_ATTRIBUTES || first + count > info_.attribute_count) {
      return false;
    }
    const auto position = [](const MbAttribute& a) { return a.semantic == MB_POSITION; };
    const MbAttribute* set = info_.attributes + first;
    return position(set[0]) && std::none_of(set + 1, set + count, position);
  }

  bool readMeshes() {
    uint32_t next_target = 0;
    const auto read_mesh = [&](const MeshRow& row, MbMesh& mesh) {
      mesh.name = nextText();
      mesh.flags = row.flags;
      mesh.first_attribute = row.first_attribute;
      mesh.attribute_count = row.attribute_count;
      mesh.morph_target_count = row.morph_target_count;
      mesh.root_node = row.root_node;
      mesh.box_min = row.box_min;
      mesh.box_max = row.box_max;
      mesh.position_step = row.position_step;
      mesh.position_error = row.position_error;
      if (!validBox(row.box_min, row.box_max) || !std::isnormal(row.position_step) ||
          row.position_step < 0 || !validSet(row.first_attribute, row.attribute_count) ||
          (row.root_node != MB_NONE && row.root_node >= tables_.get<MbNode>().size)) {
        return false;
      }
      deriveGrids(mesh);
      const std::span set(info_.attributes + row.first_attribute, row.attribute_count);
      return claim<MorphRow>(next_target, row.morph_target_count, mesh.first_morph_target) &&
             std::ranges::none_of(set, [&](const MbAttribute& a) {
               return a.semantic >= MB_MORPH_POSITION && a.index >= row.morph_target_count;
             });
    };
    const auto read_target = [&](const MorphRow& row, MbMorphTarget& target) {
      target = {nextText(), row.weight};
      return true;
    };
    return readAttributes() && readTable<MeshRow>(info_.meshes, info_.mesh_count, read_mesh) &&
           readTable<MorphRow>(info_.morph_targets, info_.morph_target_count, read_target);
  }

  bool readMaterials() {
    uint32_t next_texture = 0;
    const auto read_material = [&](const MaterialRow& row, MbMaterial& material) {
      material.name = nextText();
      std::ranges::copy(row.base_color, material.base_color);
      std::ranges::copy(row.emissive, material.emissive);
      material.metallic = row.metallic;
      material.roughness = row.roughness;
      material.alpha_cutoff = row.alpha_cutoff;
      material.alpha_mode = row.alpha_mode;
      material.double_sided = row.double_sided;
      material.texture_count = row.texture_count;
      return row.alpha_mode <= MB_ALPHA_BLEND &&
             claim<TextureRow>(next_texture, row.texture_count, material.first_texture);
    };
    const auto read_texture = [&](const TextureRow& row, MbTexture& texture) {
      texture.slot = nextText();
      texture.uri = nextText();
      texture.uv_set = row.uv_set;
      std::ranges::copy(row.offset, texture.offset);
      std::ranges::copy(row.scale, texture.scale);
      texture.rotation = row.rotation;
      return true;
    };
    return readTable<MaterialRow>(info_.materials, info_.material_count, read_material) &&
           readTable<TextureRow>(info_.textures, info_.texture_count, read_texture);
  }

  bool readSkins() {
    uint32_t next_joint = 0;
    const auto read_skin = [&](const SkinRow& row, MbSkin& skin) {
      skin = {nextText(), 0, row.joint_count};
      return claim<JointRow>(next_joint, row.joint_count, skin.first_joint);
    };
    const auto read_joint = [&](const JointRow& row, MbJoint& joint) {
      joint.name = nextText();
      joint.parent = row.parent;
      expand(row.inverse_bind, joint.inverse_bind);
      expand(row.rest, joint.rest);
      return true;
    };
    const auto parents_valid = [&](const MbSkin& skin) {
      return jointsFormTrees(std::span(info_.joints + skin.first_joint, skin.joint_count));
    };
    return readTable<SkinRow>(info_.skins, info_.skin_count, read_skin) &&
           readTable<JointRow>(info_.joints, info_.joint_count, read_joint) &&
           std::all_of(info_.skins, info_.skins + info_.skin_count, parents_valid);
  }

  bool readInstances() {
    const std::span limits = pack_.arena.take<uint32_t>(info_.mesh_count);
    std::ranges::fill(limits, UINT32_MAX);
    pack_.joint_limits = limits.data();
    uint32_t mesh = 0;
    uint32_t transform = 0;
    return readTable<InstanceRow>(
        info_.instances, info_.instance_count, [&](const InstanceRow& row, MbInstance& instance) {
          mesh += row.mesh_delta;
          transform += row.transform_delta;
          if (mesh >= limits.size() || transform >= tables_.get<Affine>().size ||
              row.material >= info_.material_count ||
              (row.skin != MB_NONE && row.skin >= info_.skin_count)) {
            return false;
          }
          const Affine affine = tables_.get<Affine>()[transform];
          instance = {nextText(), mesh, row.material, row.skin, 0, {}};
          if (mirrors(affine)) instance.flags |= MB_INSTANCE_MIRRORED;
          expand(affine, instance.matrix);
          if (row.skin != MB_NONE) {
            limits[mesh] = std::min(limits[mesh], info_.skins[row.skin].joint_count);
          }
          return true;
        });
  }

  bool readGroups(const MbSegment& segment, uint32_t count) {
    uint32_t first = 0;
    if (!claim<GroupRow>(next_group_, count, first)) return false;
    uint32_t taken = 0;
    for (uint32_t i = first; i < first + count; ++i) {
      const GroupRow row = tables_.get<GroupRow>()[i];
      if (row.meshlet_count == 0 || row.meshlet_count > segment.meshlet_count - taken) return false;
      groups_[i] = {row.center,
                    row.radius,
                    row.error,
                    row.level,
                    segment.mesh,
                    segment.page,
                    segment.first_meshlet + taken,
                    row.meshlet_count};
      taken += row.meshlet_count;
    }
    return taken == (has(MB_PACK_LOD) ? segment.meshlet_count : 0);
  }

  bool readSegment(uint32_t index, uint32_t page_index, MbPage& page) {
    const SegmentRow row = tables_.get<SegmentRow>()[index];
    segment_mesh_ += row.mesh_delta;
    if (segment_mesh_ >= info_.mesh_count || row.meshlet_count == 0 ||
        row.meshlet_count > MB_MAX_PAGE_TRIANGLES || row.vertex_count > kMaxSegmentVertices) {
      return false;
    }
    MbMesh& mesh = edit(info_.meshes[segment_mesh_]);
    if (index == page.first_segment) {
      page.first_attribute = mesh.first_attribute;
      page.attribute_count = mesh.attribute_count;
    }
    const auto inset = [&](MbFloat3 corner, size_t first, float sign) {
      return mbAddScaled(corner,
                         mbFloat3(row.inset[first], row.inset[first + 1], row.inset[first + 2]),
                         sign * kInsetCells * mesh.cull_scale);
    };
    segments_[index] = {segment_mesh_,
                        page_index,
                        static_cast<uint32_t>(page.counts.meshlets),
                        row.meshlet_count,
                        static_cast<uint32_t>(page.counts.vertices),
                        row.vertex_count,
                        inset(mesh.box_min, 0, 1),
                        inset(mesh.box_max, 3, -1)};
    page.counts.meshlets += row.meshlet_count;
    page.counts.vertices += row.vertex_count;
    mesh.meshlet_count += row.meshlet_count;
    ++mesh.segment_count;
    return page.first_attribute == mesh.first_attribute &&
           page.attribute_count == mesh.attribute_count &&
           page.counts.meshlets <= page.counts.triangles &&
           page.counts.vertices <= MB_MAX_PAGE_VERTICES &&
           readGroups(segments_[index], row.group_count);
  }

  bool readPage(const PageRow& row, uint32_t index, MbPage& page) {
    page.offset = next_offset_;
    page.size = row.bytes;
    page.counts = {0, 0, row.vertex_indices, row.triangles, row.triangle_bytes};
    page.before = info_.counts;
    page.segment_count = row.segment_count;
    page.dependency_count = row.dependency_count;
    next_offset_ += row.bytes;
    if (row.segment_count == 0 || row.triangles > MB_MAX_PAGE_TRIANGLES ||
        row.vertex_indices > 3 * row.triangles || row.triangle_bytes > 4 * row.triangles ||
        !claim<SegmentRow>(next_segment_, row.segment_count, page.first_segment) ||
        !claim<DependencyRow>(next_dependency_, row.dependency_count, page.first_dependency)) {
      return false;
    }
    const uint32_t first_group = next_group_;
    for (uint32_t i = page.first_segment; i < next_segment_; ++i) {
      if (!readSegment(i, index, page)) return false;
    }
    secrets_[index] = {row.plain_bytes, row.crc, first_group, next_group_ - first_group};
    addCounts(info_.counts, page.counts);
    const std::span attributes(info_.attributes + page.first_attribute, page.attribute_count);
    return page.counts.vertices <= page.counts.vertex_indices &&
           (!has(MB_PACK_UNCOMPRESSED) ||
            plainLayout(page.counts, has(MB_PACK_LOD), attributes).end == page.size) &&
           std::all_of(info_.dependencies + page.first_dependency,
                       info_.dependencies + next_dependency_,
                       [&](uint32_t needed) { return needed < index; });
  }

  bool readPages() {
    segments_ = pack_.arena.take<MbSegment>(tables_.get<SegmentRow>().size);
    groups_ = pack_.arena.take<MbGroup>(tables_.get<GroupRow>().size);
    secrets_ = pack_.arena.take<PageSecrets>(tables_.get<PageRow>().size);
    if (pack_.arena.result() != MB_OK) return false;
    info_.segments = segments_.data();
    info_.segment_count = static_cast<uint32_t>(segments_.size());
    info_.groups = groups_.data();
    info_.group_count = static_cast<uint32_t>(groups_.size());
    pack_.secrets = secrets_.data();
    next_offset_ = info_.directory_end;
    if (has(MB_PACK_UNCOMPRESSED) && next_offset_ % kPlainAlignment != 0) return false;

    uint32_t index = 0;
    return readTable<DependencyRow>(info_.dependencies, info_.dependency_count,
                                    [](const DependencyRow& row, uint32_t& page) {
                                      page = row.page;
                                      return true;
                                    }) &&
           readTable<PageRow>(
               info_.pages, info_.page_count,
               [&](const PageRow& row, MbPage& page) { return readPage(row, index++, page); }) &&
           next_segment_ == info_.segment_count && next_group_ == info_.group_count &&
           next_dependency_ == info_.dependency_count && next_offset_ == info_.file_bytes &&
           info_.root_page_count <= info_.page_count && info_.counts.meshlets < MB_NONE;
  }

  bool linkSegments() {
    const std::span refs = pack_.arena.take<uint32_t>(segments_.size());
    if (refs.size() != segments_.size()) return false;
    info_.segment_refs = refs.data();
    uint32_t end = 0;
    for (const MbMesh& mesh : std::span(info_.meshes, info_.mesh_count)) {
      if (mesh.segment_count == 0) return false;
      edit(mesh).first_segment_ref = end += mesh.segment_count;
    }
    for (auto i = static_cast<uint32_t>(segments_.size()); i-- > 0;) {
      refs[--edit(info_.meshes[segments_[i].mesh]).first_segment_ref] = i;
    }
    return true;
  }

  /// The nodes must be a forest of bounded depth, so that a walk takes linear time.
  bool readNodes() {
    const std::span depths = pack_.arena.take<uint8_t>(tables_.get<MbNode>().size);
    if (pack_.arena.result() != MB_OK) return false;
    std::ranges::fill(depths, 0);
    uint32_t index = 0;
    uint64_t leaf_groups = 0;
    return readTable<MbNode>(info_.nodes, info_.node_count, [&](const MbNode& row, MbNode& node) {
      node = row;
      const uint8_t depth = depths[index++];
      const uint64_t end = uint64_t{row.first_child} + row.child_count;
      if (row.is_leaf != 0) {
        leaf_groups += row.child_count;
        return end <= info_.group_count && leaf_groups <= info_.group_count;
      }
      if (row.first_child < index || end > depths.size() || depth >= kMaxNodeDepth) return false;
      for (uint8_t& child : depths.subspan(row.first_child, row.child_count)) {
        if (child != 0) return false;
        child = depth + 1;
      }
      return true;
    });
  }

  bool readStreams() {
    return readTable<StreamRow>(info_.streams, info_.stream_count,
                                [&](const StreamRow& row, MbStream& stream) {
                                  stream = {nextText(), row.bytes};
                                  return true;
                                });
  }

  MbPack& pack_;
  MbInfo& info_;
  WithAllRows<TableSet> tables_;
  std::span<char> text_;
  bool text_valid_ = true;
  std::span<MbSegment> segments_;
  std::span<MbGroup> groups_;
  std::span<PageSecrets> secrets_;
  uint64_t next_offset_ = 0;
  uint32_t next_segment_ = 0;
  uint32_t next_group_ = 0;
  uint32_t next_dependency_ = 0;
  uint32_t segment_mesh_ = 0;
};

}  // namespace

MbResult readDirectory(std::span<const uint8_t> directory, MbPack& pack) {
  return DirectoryReader(pack).read(directory);
}

}  // namespace meshbake::reader
