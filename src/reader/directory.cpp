// Turns the directory's tables into the public records, trusting no count or index in them.

#include <algorithm>
#include <cmath>
#include <utility>

#include "format/packed.hpp"
#include "reader/table_reader.hpp"

namespace meshbake::reader {
namespace {

using namespace format;

bool validBox(MbFloat3 low, MbFloat3 high) {
  const auto valid = [](float a, float b) {
    return std::isfinite(a) && std::isfinite(b) && a <= b;
  };
  return valid(low.x, high.x) && valid(low.y, high.y) && valid(low.z, high.z);
}

bool validAttribute(const MbAttribute& a) {
  if (a.semantic > MB_CUSTOM || a.encoding > MB_ENCODING_FLOAT) return false;
  if (a.compact_bytes != 0 && a.compact_bytes != compactBytes(a)) return false;
  if (a.semantic == MB_POSITION) return a.encoding == MB_ENCODING_GRID;
  if (a.semantic == MB_JOINTS) return a.encoding == MB_ENCODING_GRID && a.step == 1;
  if (a.encoding == MB_ENCODING_FLOAT) return a.compact_bytes == 0;
  return a.encoding == MB_ENCODING_GRID || ((a.semantic == MB_NORMAL || a.semantic == MB_TANGENT) &&
                                            a.step >= 0x1p-15F && a.step <= 1);
}

/// More than a page can take in the packed layout, for a pack that does not say.
uint64_t packedBound(const MbPage& page, std::span<const MbAttribute> attributes,
                     const PackedLayout& layout) {
  uint64_t vertex_bits = 0;
  for (const MbAttribute& a : attributes) vertex_bits += uint64_t{8} * storedBytes(a);
  // A position that is not compact has a cell, a bit of a mask and an exact offset.
  if (attributes[0].compact_bytes == 0) vertex_bits += 1 + 3 * 32;
  const uint64_t meshlet_bits = attributes.size() * (kPrefixBits + 4 * 32) + kExactHeadBits;
  const uint64_t bits = page.counts.vertex_indices * vertex_bits +
                        page.counts.meshlets * meshlet_bits + page.counts.triangles * 3 * 8;
  return layout.pageBytes(bits / 32 + page.segment_count);
}

/// Reads the tables of the geometry. Each read method returns whether its tables keep the rules.
class DirectoryReader : TableReader {
 public:
  using TableReader::TableReader;

  bool read() {
    return readInfo() && readMeshes() && readSceneTables(*this) && readPages() && linkSegments() &&
           readNodes() && checkNodeOwners() && readStreams() && readJointTables(*this) &&
           readLodTables(*this);
  }

 private:
  [[nodiscard]] bool has(uint32_t flag) const { return (info_.flags & flag) != 0; }

  bool readInfo() {
    if (tables_.get<InfoRow>().size != 1) return false;
    const InfoRow row = tables_.get<InfoRow>()[0];
    info_.flags = row.flags;
    info_.max_vertices = row.max_vertices;
    info_.max_triangles = row.max_triangles;
    info_.root_page_count = row.root_page_count;
    info_.source_triangles = row.source_triangles;
    info_.page_bytes = more<InfoRow>(0).page_bytes;
    info_.tool_version = nextText();
    info_.settings = nextText();
    return row.max_vertices >= 3 && row.max_vertices <= kMaxMeshletSize && row.max_triangles >= 1 &&
           row.max_triangles <= kMaxMeshletSize && info_.page_bytes % kPlainAlignment == 0 &&
           !(has(MB_PACK_PACKED) && has(MB_PACK_UNCOMPRESSED));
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
          return ordered && validAttribute(row) &&
                 (row.compact_bytes == 0 || !has(MB_PACK_PACKED)) &&
                 (row.semantic != MB_CUSTOM || row.index < tables_.get<CustomRow>().size);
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
               return mbIsMorph(a.semantic) != 0 && a.index >= row.morph_target_count;
             });
    };
    const auto read_target = [&](const MorphRow& row, MbMorphTarget& target) {
      target = {nextText(), row.weight};
      return true;
    };
    return readAttributes() && readTable<MeshRow>(info_.meshes, info_.mesh_count, read_mesh) &&
           readTable<MorphRow>(info_.morph_targets, info_.morph_target_count, read_target);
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
                        inset(mesh.box_max, 3, -1),
                        MB_NONE};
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

  bool readPackedSize(uint32_t index, std::span<const MbAttribute> attributes, MbPage& page) {
    const PackedLayout layout(page.counts, page.attribute_count, info_.flags);
    if (!has(MB_PACK_PACKED) && tables_.get<More<PageRow>>().size == 0) {
      page.packed_bytes = static_cast<uint32_t>(
          std::min<uint64_t>(packedBound(page, attributes, layout), kMaxPackedBytes));
      return info_.page_bytes == 0;
    }
    page.packed_bytes =
        has(MB_PACK_PACKED) ? static_cast<uint32_t>(page.size) : more<PageRow>(index).packed_bytes;
    info_.packed_bytes += page.packed_bytes;
    return page.packed_bytes % kPlainAlignment == 0 && page.packed_bytes >= layout.pageBytes(0) &&
           page.packed_bytes <= kMaxPackedBytes &&
           (info_.page_bytes == 0 || page.packed_bytes <= info_.page_bytes);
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
    details_[index] = {row.plain_bytes, row.crc, first_group, next_group_ - first_group};
    addCounts(info_.counts, page.counts);
    const std::span attributes(info_.attributes + page.first_attribute, page.attribute_count);
    return page.counts.vertices <= page.counts.vertex_indices &&
           readPackedSize(index, attributes, page) &&
           (!has(MB_PACK_UNCOMPRESSED) ||
            plainLayout(page.counts, info_.flags, attributes).end == page.size) &&
           std::all_of(info_.dependencies + page.first_dependency,
                       info_.dependencies + next_dependency_,
                       [&](uint32_t needed) { return needed < index; });
  }

  bool readPages() {
    segments_ = pack_.arena.take<MbSegment>(tables_.get<SegmentRow>().size);
    groups_ = pack_.arena.take<MbGroup>(size_t{tables_.get<GroupRow>().size} +
                                        tables_.get<CellRow>().size);
    details_ = pack_.arena.take<PageDetails>(tables_.get<PageRow>().size);
    if (pack_.arena.result() != MB_OK) return false;
    info_.segments = segments_.data();
    info_.segment_count = static_cast<uint32_t>(segments_.size());
    info_.groups = groups_.data();
    info_.group_count = tables_.get<GroupRow>().size;
    pack_.page_details = details_.data();
    next_offset_ = info_.directory_end;
    if (has(MB_PACK_UNCOMPRESSED | MB_PACK_PACKED) && next_offset_ % kPlainAlignment != 0)
      return false;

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

  /// A mesh's nodes must lead to its own groups, since others may lack its attributes.
  bool checkNodeOwners() {
    const std::span owners = pack_.arena.take<uint32_t>(info_.node_count);
    if (pack_.arena.result() != MB_OK) return false;
    std::ranges::fill(owners, MB_NONE);
    const auto own = [&](uint32_t node, uint32_t mesh) {
      return std::exchange(owners[node], mesh) == MB_NONE;
    };
    for (uint32_t mesh = 0; mesh < info_.mesh_count; ++mesh) {
      const uint32_t root = info_.meshes[mesh].root_node;
      if (root != MB_NONE && !own(root, mesh)) return false;
    }
    for (uint32_t n = 0; n < info_.node_count; ++n) {
      if (owners[n] == MB_NONE) continue;
      const MbNode& node = info_.nodes[n];
      for (uint32_t i = node.first_child; i < node.first_child + node.child_count; ++i) {
        if (node.is_leaf != 0 ? groups_[i].mesh != owners[n] : !own(i, owners[n])) return false;
      }
    }
    return true;
  }

  bool readStreams() {
    return readTable<StreamRow>(info_.streams, info_.stream_count,
                                [&](const StreamRow& row, MbStream& stream) {
                                  stream = {nextText(), row.bytes};
                                  return true;
                                });
  }

  std::span<MbSegment> segments_;
  std::span<MbGroup> groups_;
  std::span<PageDetails> details_;
  uint64_t next_offset_ = 0;
  uint32_t next_segment_ = 0;
  uint32_t next_group_ = 0;
  uint32_t next_dependency_ = 0;
  uint32_t segment_mesh_ = 0;
};

}  // namespace

MbResult readDirectory(std::span<const uint8_t> directory, MbPack& pack) {
  DirectoryTables tables;
  if (const MbResult result = tables.read(directory); result != MB_OK) return result;
  const Table<NeedRow>& needs = tables.get<NeedRow>();
  for (uint32_t i = 0; i < needs.size; ++i) {
    if ((needs[i].needs & ~kKnownNeeds) != 0) return MB_ERROR_NEWER_VERSION;
  }
  Texts texts(pack.arena, tables.get<char>());
  const bool valid = DirectoryReader(pack, tables, texts).read() && texts.valid();
  if (pack.arena.result() != MB_OK) return pack.arena.result();
  return valid ? MB_OK : MB_ERROR_MALFORMED;
}

}  // namespace meshbake::reader
