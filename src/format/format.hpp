#pragma once

// The records and constants of docs/pack-format.md, shared by the reader and the writer.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "meshbake/reader.h"

namespace meshbake::format {

static_assert(std::endian::native == std::endian::little, "records are copied as they lie");
static_assert(sizeof(MbMeshletDesc) == 16 && sizeof(MbCullRecord) == 16);
static_assert(sizeof(MbMeshletLod) == 8 && sizeof(MbAttribute) == 20 && sizeof(MbNode) == 32);
static_assert(sizeof(MbCustomValue) == 20 && sizeof(MbGroupRecord) == 32);

inline constexpr std::array<uint8_t, 8> kMagic = {0x89, 'M', 'L', 'P', 'K', '\r', '\n', 0x1A};
inline constexpr uint16_t kVersionMajor = 1;
inline constexpr uint16_t kVersionMinor = 1;
inline constexpr uint32_t kMaxMeshletSize = 256;
inline constexpr uint32_t kMaxSegmentVertices = 65535;  ///< Numbered from 1 in 16 bits.
inline constexpr uint32_t kMaxNodeDepth = 32;
inline constexpr uint32_t kMaxJointDepth = 1024;

struct Header {
  std::array<uint8_t, 8> magic;
  uint16_t major, minor;
  uint32_t directory_bytes;
  uint64_t file_bytes;
  uint64_t directory_plain_bytes;
  uint32_t directory_crc;
  uint32_t header_crc;  ///< Of the bytes before it.
};
static_assert(sizeof(Header) == MB_HEADER_BYTES);

/// CRC-32 as in zlib and PNG.
uint32_t crc32(std::span<const uint8_t> bytes);

// ---- Directory: tables, each stored byte column after byte column -------------------------------

constexpr uint32_t tag(const char* name) {
  return name[0] | name[1] << 8 | name[2] << 16 | name[3] << 24;
}

struct TableHeader {
  uint32_t tag, row_count, row_bytes;
};

/// The top three rows of a matrix, column by column.
using Affine = std::array<double, 12>;

struct InfoRow {
  uint32_t flags, max_vertices, max_triangles, root_page_count;
  uint64_t source_triangles;
};
struct MeshRow {
  uint32_t flags, first_attribute, attribute_count, morph_target_count, root_node;
  MbFloat3 box_min, box_max;
  float position_step, position_error;
};
struct MorphRow {
  float weight;
};
struct InstanceRow {
  uint32_t mesh_delta, transform_delta;  ///< From the row before, modulo 2^32.
  uint32_t material, skin;
};
struct MaterialRow {
  std::array<float, 4> base_color;
  std::array<float, 3> emissive;
  float metallic, roughness, alpha_cutoff;
  uint32_t alpha_mode, double_sided, texture_count;
};
struct TextureRow {
  uint32_t uv_set;
  std::array<float, 2> offset, scale;
  float rotation;
};
struct SkinRow {
  uint32_t joint_count;
};
struct JointRow {
  Affine inverse_bind, rest;
  uint32_t parent, unused;
};
struct PageRow {
  uint32_t bytes, plain_bytes, crc, segment_count, dependency_count;
  uint32_t vertex_indices, triangles, triangle_bytes;
};
struct SegmentRow {
  uint32_t mesh_delta, meshlet_count, vertex_count, group_count;
  /// How far the segment's box lies inside the mesh's: from the minimum, then from the maximum.
  std::array<uint16_t, 6> inset;
};
struct DependencyRow {
  uint32_t page;
};
struct GroupRow {
  MbFloat3 center;
  float radius, error;
  uint32_t level, meshlet_count;
};
struct StreamRow {
  uint64_t bytes;
};

// From version 1.1.

/// What a reader must know to get a pack right. A pack that needs none of it has no such table, and
/// so opens in a reader of version 1.0.
enum Need : uint32_t {
  kNeedNodeMatrices = 1,
  kNeedCustomVertices = 2,
  kNeedTriangleIds = 4,
  kNeedColorLevels = 8,
  kNeedAssembly = 16,
  kNeedPacked = 32,
  kKnownNeeds = 63,
};
struct NeedRow {
  uint32_t needs;
};

struct MoreText {
  char byte;
};

enum TreeFlag : uint32_t {
  kHidden = MB_SCENE_NODE_HIDDEN,
  kAnimated = MB_SCENE_NODE_ANIMATED,
  kHasMatrix = MB_SCENE_NODE_MATRIX,  ///< It owns the numbers of an Affine.
  kHasPose = 8,                       ///< It owns those of a translation, a quaternion and a scale.
  kHasName = 16,                      ///< Otherwise it has that of its first instance, or none.
  kHasExtras = 32,
};
struct TreeRow {
  uint32_t parent_distance;  ///< Back from this row; 0 for a root.
  uint32_t source_step;      ///< A zigzag code, from the row before.
  uint32_t flags;
};
/// See numbers.hpp.
struct NumberRow {
  uint8_t code;
};
struct CustomRow {
  uint32_t components;
};
struct JointBoundsRow {
  uint32_t joint_delta;  ///< From the mesh's row before.
  /// The minimum, then the maximum, for jointBoundsSide().
  std::array<uint16_t, 6> sides;
};
struct JointRunRow {
  uint32_t joint_count;
};
struct MeshletJointRow {
  uint32_t joint_delta;  ///< From the meshlet's row before.
};

struct AssemblyRow {
  std::array<double, 3> origin;
};
struct AssemblyMeshRow {
  uint32_t material;
};
struct CellRow {
  MbFloat3 center;
  float radius, error;
  uint32_t level, lead;
};
struct InstanceCellRow {
  uint32_t cell_delta;  ///< From the row before, starting from MB_NONE.
};

/// More columns of the table of `Main`. They are a table of their own, with as many rows, which is
/// left out if all rows would have the defaults.
template <class Main>
struct More;
template <>
struct More<InfoRow> {
  uint32_t page_bytes = 0;
};
template <>
struct More<PageRow> {
  uint32_t packed_bytes = 0;  ///< Only for a compressed page.
};
template <>
struct More<MeshRow> {
  uint32_t joint_bounds_count = 0;
};
template <>
struct More<GroupRow> {
  uint32_t lead_distance = 0;  ///< On from this row.
};
template <>
struct More<InstanceRow> {
  uint32_t node_delta = 0;  ///< From the row before, starting from MB_NONE.
  uint32_t primitive = 0;
  uint32_t in_node = 0;  ///< Whether its transform leads to its node's space, not to the world.
  uint32_t custom_value_count = 0;
};
template <>
struct More<MaterialRow> {
  uint32_t source = MB_NONE;
  uint32_t unlit = 0;
  uint32_t has_json = 0;  ///< Whether it has texts for its extensions and its extras.
};
template <>
struct More<TextureRow> {
  uint32_t wrap_u = MB_WRAP_REPEAT, wrap_v = MB_WRAP_REPEAT;
  uint32_t mag_filter = MB_FILTER_ANY, min_filter = MB_FILTER_ANY;
  float strength = 1;
  uint32_t source = MB_NONE;
};
template <>
struct More<SkinRow> {
  uint32_t dual_quaternion = 0;
};
template <>
struct More<JointRow> {
  uint32_t node = MB_NONE;
};

inline bool validSampler(const More<TextureRow>& row) {
  const auto wraps = [](uint32_t mode) {
    return mode == MB_WRAP_REPEAT || mode == MB_WRAP_CLAMP || mode == MB_WRAP_MIRROR;
  };
  const auto magnifies = [](uint32_t filter) {
    return filter == MB_FILTER_ANY || filter == MB_FILTER_NEAREST || filter == MB_FILTER_LINEAR;
  };
  return wraps(row.wrap_u) && wraps(row.wrap_v) && magnifies(row.mag_filter) &&
         (magnifies(row.min_filter) || (row.min_filter >= MB_FILTER_NEAREST_MIPMAP_NEAREST &&
                                        row.min_filter <= MB_FILTER_LINEAR_MIPMAP_LINEAR));
}

/// A side of a joint's box, from that of the mesh's minimum and the upper half of a float.
inline float jointBoundsSide(float mesh_min, uint16_t code) {
  return mesh_min + std::bit_cast<float>(uint32_t{code} << 16);
}

/// Which table holds rows of this type.
template <class Row>
inline constexpr uint32_t kTag = 0;
// clang-format off
template <> inline constexpr uint32_t kTag<InfoRow> = tag("INFO");
template <> inline constexpr uint32_t kTag<char> = tag("TEXT");
template <> inline constexpr uint32_t kTag<MbAttribute> = tag("ATTR");
template <> inline constexpr uint32_t kTag<MeshRow> = tag("MESH");
template <> inline constexpr uint32_t kTag<MorphRow> = tag("MRPH");
template <> inline constexpr uint32_t kTag<Affine> = tag("XFRM");
template <> inline constexpr uint32_t kTag<InstanceRow> = tag("INST");
template <> inline constexpr uint32_t kTag<MaterialRow> = tag("MATL");
template <> inline constexpr uint32_t kTag<TextureRow> = tag("TEXR");
template <> inline constexpr uint32_t kTag<SkinRow> = tag("SKIN");
template <> inline constexpr uint32_t kTag<JointRow> = tag("JOIN");
template <> inline constexpr uint32_t kTag<PageRow> = tag("PAGE");
template <> inline constexpr uint32_t kTag<SegmentRow> = tag("SEGS");
template <> inline constexpr uint32_t kTag<DependencyRow> = tag("DEPS");
template <> inline constexpr uint32_t kTag<GroupRow> = tag("GRUP");
template <> inline constexpr uint32_t kTag<MbNode> = tag("NODE");
template <> inline constexpr uint32_t kTag<StreamRow> = tag("STRM");
template <> inline constexpr uint32_t kTag<NeedRow> = tag("NEED");
template <> inline constexpr uint32_t kTag<MoreText> = tag("text");
template <> inline constexpr uint32_t kTag<TreeRow> = tag("tree");
template <> inline constexpr uint32_t kTag<NumberRow> = tag("numb");
template <> inline constexpr uint32_t kTag<float> = tag("flts");
template <> inline constexpr uint32_t kTag<double> = tag("dbls");
template <> inline constexpr uint32_t kTag<CustomRow> = tag("cust");
template <> inline constexpr uint32_t kTag<MbCustomValue> = tag("cval");
template <> inline constexpr uint32_t kTag<JointBoundsRow> = tag("jbox");
template <> inline constexpr uint32_t kTag<JointRunRow> = tag("jrun");
template <> inline constexpr uint32_t kTag<MeshletJointRow> = tag("jref");
template <> inline constexpr uint32_t kTag<More<MeshRow>> = tag("mesh");
template <> inline constexpr uint32_t kTag<More<InstanceRow>> = tag("inst");
template <> inline constexpr uint32_t kTag<More<MaterialRow>> = tag("matl");
template <> inline constexpr uint32_t kTag<More<TextureRow>> = tag("texr");
template <> inline constexpr uint32_t kTag<More<SkinRow>> = tag("skin");
template <> inline constexpr uint32_t kTag<More<JointRow>> = tag("join");
template <> inline constexpr uint32_t kTag<More<GroupRow>> = tag("grup");
template <> inline constexpr uint32_t kTag<AssemblyRow> = tag("asmb");
template <> inline constexpr uint32_t kTag<AssemblyMeshRow> = tag("amsh");
template <> inline constexpr uint32_t kTag<CellRow> = tag("cell");
template <> inline constexpr uint32_t kTag<InstanceCellRow> = tag("icel");
template <> inline constexpr uint32_t kTag<More<InfoRow>> = tag("info");
template <> inline constexpr uint32_t kTag<More<PageRow>> = tag("page");
// clang-format on

template <template <class...> class List>
using WithAllRows =
    List<InfoRow, char, MbAttribute, MeshRow, MorphRow, Affine, InstanceRow, MaterialRow,
         TextureRow, SkinRow, JointRow, PageRow, SegmentRow, DependencyRow, GroupRow, MbNode,
         StreamRow, NeedRow, MoreText, TreeRow, NumberRow, float, double, CustomRow, MbCustomValue,
         JointBoundsRow, JointRunRow, MeshletJointRow, More<MeshRow>, More<InstanceRow>,
         More<MaterialRow>, More<TextureRow>, More<SkinRow>, More<JointRow>, More<GroupRow>,
         AssemblyRow, AssemblyMeshRow, CellRow, InstanceCellRow, More<InfoRow>, More<PageRow>>;

/// Whether every one of a skin's joints reaches a root through its `parent`, within the limit.
template <class Joints>
bool jointsFormTrees(const Joints& joints) {
  for (const auto& joint : joints) {
    uint32_t depth = 0;
    for (uint32_t up = joint.parent; up != MB_NONE; up = joints[up].parent) {
      if (up >= joints.size() || ++depth > kMaxJointDepth) return false;
    }
  }
  return true;
}

// ---- The grids of a mesh ------------------------------------------------------------------------

inline constexpr int kCellBits = 21;  ///< Of a compact position or a sphere's centre, per axis.
inline constexpr uint32_t kCellMask = (1U << kCellBits) - 1;
inline constexpr float kInsetCells = 1024;  ///< Cull cells per unit of SegmentRow::inset.

/// Sets grid_origin, cull_origin and cull_scale from the box and the step.
void deriveGrids(MbMesh& mesh);

/// The low bits of a centre's cell that are zero: detail below 1/128 of the radius is not stored.
inline uint32_t centerShift(uint32_t radius_code, float cull_scale) {
  const int shift = static_cast<int>(radius_code >> 7) -
                    static_cast<int>(std::bit_cast<uint32_t>(cull_scale) >> 23) - 7;
  return static_cast<uint32_t>(std::clamp(shift, 0, kCellBits - 1));
}

/// A stored cone has 9 bits of each 11-bit field, and 12 of the apex's 16.
inline constexpr int kConeFieldShift = 2;
inline constexpr int kApexShift = 4;
inline constexpr int kConeBytes = 5;

inline uint64_t coneBits(const MbCullRecord& r) {
  constexpr int kShift = kCellBits + kConeFieldShift;
  return uint64_t{(r.w & 0xFFFF) >> kApexShift} | uint64_t{r.y >> kShift} << 12 |
         uint64_t{r.z >> kShift} << 21 | uint64_t{r.x >> kShift} << 30;
}

inline void addConeBits(MbCullRecord& r, uint64_t bits) {
  constexpr int kShift = kCellBits + kConeFieldShift;
  r.w |= static_cast<uint32_t>(bits & 0xFFF) << kApexShift;
  r.y |= static_cast<uint32_t>(bits >> 12) << kShift;
  r.z |= static_cast<uint32_t>(bits >> 21) << kShift;
  r.x |= static_cast<uint32_t>(bits >> 30) << kShift;
}

// ---- Attributes ---------------------------------------------------------------------------------

/// How many integers an attribute stores per vertex.
inline uint32_t wordCount(const MbAttribute& attribute) {
  const uint32_t components = mbComponentCount(static_cast<MbSemantic>(attribute.semantic));
  return attribute.encoding == MB_ENCODING_OCTAHEDRAL ? components - 1 : components;
}

/// Bytes per vertex in MB_FORMAT_COMPACT, if the values fit.
inline uint32_t compactBytes(const MbAttribute& attribute) {
  return wordCount(attribute) == 2 ? 4 : 8;
}

/// Bytes per vertex in an uncompressed page.
inline uint32_t storedBytes(const MbAttribute& attribute) {
  return attribute.compact_bytes != 0
             ? attribute.compact_bytes
             : 4 * mbComponentCount(static_cast<MbSemantic>(attribute.semantic));
}

/// Maps floats to integers in the same order, and back.
inline int32_t flipNegative(int32_t bits) {
  return static_cast<int32_t>(mbFlipNegative(bits));
}
inline int32_t orderedBits(float value) {
  return flipNegative(std::bit_cast<int32_t>(value));
}
inline float fromOrderedBits(int32_t bits) {
  return std::bit_cast<float>(flipNegative(bits));
}

// ---- Pages --------------------------------------------------------------------------------------

constexpr uint64_t padTo(uint64_t bytes, uint64_t multiple) {
  return (bytes + multiple - 1) / multiple * multiple;
}

inline void addCounts(MbCounts& sum, const MbCounts& more) {
  sum.meshlets += more.meshlets;
  sum.vertices += more.vertices;
  sum.vertex_indices += more.vertex_indices;
  sum.triangles += more.triangles;
  sum.triangle_bytes += more.triangle_bytes;
}

inline constexpr uint64_t kPlainAlignment = 16;  ///< Of an uncompressed page and of its arrays.

/// Where the arrays of an uncompressed page begin, in bytes.
struct PlainLayout {
  uint64_t cull, lod, vertex_indices, triangles, attributes, triangle_ids, end;
};
/// `flags` are the pack's.
PlainLayout plainLayout(const MbCounts& counts, uint32_t flags,
                        std::span<const MbAttribute> attributes);

/// The byte streams of a compressed page. Each channel of values has the four of ChannelStream.
enum Stream : uint32_t {
  kTriangleCounts,
  kPackedOps,
  kSeamOps,
  kSeeds,
  kLocalRefs,
  kFarRefs,
  kWedgeRefs,
  kSources,
  kRadii,
  kCones,
  kExactGaps,
  kFirstChannelStream,
};
enum ChannelStream : uint32_t { kSymbols, kShapes, kDistances, kBits, kChannelStreams };

/// A channel is channelOf() a semantic, or one of these.
inline constexpr uint32_t kExactChannel = MB_MORPH_TANGENT + 1;
inline constexpr uint32_t kCenterChannel = kExactChannel + 1;
inline constexpr uint32_t kCustomChannel = kCenterChannel + 1;

constexpr uint32_t channelOf(uint32_t semantic) {
  return semantic == MB_CUSTOM ? kCustomChannel : semantic;
}

constexpr uint32_t channelStream(uint32_t channel, uint32_t part) {
  return kFirstChannelStream + channel * kChannelStreams + part;
}
inline constexpr uint32_t kTriangleIds = channelStream(kCustomChannel + 1, 0);
inline constexpr uint32_t kStreamCount = kTriangleIds + 1;

/// How many of the streams a page has: the last ones only if it uses any of them.
inline uint32_t streamCount(uint32_t flags, std::span<const MbAttribute> attributes) {
  const bool all = (flags & MB_PACK_TRIANGLE_IDS) != 0 || attributes.back().semantic == MB_CUSTOM;
  return all ? kStreamCount : channelStream(kCustomChannel, 0);
}

/// The bits of the byte of kSeeds that a segment starts with.
enum SegmentFlag : uint32_t {
  kHasSeams = 1,
  kHasColorLevels = 2,  ///< Its first colours are coded as in color_levels.hpp.
};

constexpr uint32_t zigzag(uint32_t value) {
  return (value << 1) ^ (0U - (value >> 31));
}
inline uint32_t unzigzag(uint32_t code) {
  return mbUnzigzag(code);
}

}  // namespace meshbake::format
