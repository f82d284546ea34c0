// The runtime reader: turns the bytes of a .mlpk pack into GPU-ready buffers.
//
// It does no I/O, throws nothing and has no global state. An MbPack is immutable, so any number of
// threads may share it; each thread that decodes needs its own MbDecoder. No input, however
// damaged, yields an index out of range. Spaces and winding are glTF's.

#ifndef MESHBAKE_READER_H
#define MESHBAKE_READER_H

// NOLINTBEGIN(modernize-*, performance-enum-size): this is a C header.
#include <stddef.h>
#include <stdint.h>

#include "meshbake/shader.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MB_HEADER_BYTES 40u          ///< What mbDirectoryEnd() needs.
#define MB_MAX_PAGE_VERTICES 65536u  ///< So 16 bits hold a vertex index within its page.
#define MB_MAX_PAGE_TRIANGLES 65536u
#define MB_MAX_ATTRIBUTES 2048u

typedef enum MbResult {
  MB_OK = 0,
  MB_ERROR_NOT_A_PACK,
  MB_ERROR_NEWER_VERSION,  ///< A newer major version, or a required section that we do not know.
  MB_ERROR_TRUNCATED,
  MB_ERROR_CHECKSUM,
  MB_ERROR_MALFORMED,  ///< The checksums hold, but the content breaks a rule of the format.
  MB_ERROR_BUDGET,     ///< More memory is needed than MbMemory::budget allows.
  MB_ERROR_OUT_OF_MEMORY,
  MB_ERROR_ARGUMENT  ///< The caller asked for a page or a layout that the pack cannot give.
} MbResult;

/// A sentence fragment that says what the result means; never null.
const char* mbResultText(MbResult result);

// ---- The directory -----------------------------------------------------------------------------

typedef enum MbSemantic {
  MB_POSITION = 0,    ///< 3 components, in mesh space.
  MB_NORMAL,          ///< 3, of unit length.
  MB_TANGENT,         ///< 4: a unit vector, and the bitangent's sign.
  MB_UV,              ///< 2.
  MB_COLOR,           ///< 4: linear RGBA.
  MB_JOINTS,          ///< 4 indices into the instance's skin; sets 0 and 1.
  MB_WEIGHTS,         ///< 4; sets 0 and 1 together sum to one.
  MB_MORPH_POSITION,  ///< 3: what a morph target at weight 1 adds. Likewise the next two.
  MB_MORPH_NORMAL,
  MB_MORPH_TANGENT,
  MB_CUSTOM  ///< 4, of which those past its own are 0. Its index is one of the custom attributes.
} MbSemantic;

static inline int mbIsMorph(uint32_t semantic) {
  return semantic >= MB_MORPH_POSITION && semantic <= MB_MORPH_TANGENT;
}

static inline uint32_t mbComponentCount(MbSemantic semantic) {
  if (semantic == MB_UV) return 2;
  return (semantic >= MB_TANGENT && semantic <= MB_WEIGHTS) || semantic == MB_CUSTOM ? 4 : 3;
}

typedef enum MbEncoding {
  MB_ENCODING_GRID = 0,    ///< value = integer * step, per component.
  MB_ENCODING_OCTAHEDRAL,  ///< mbOctahedralToVector(u * step, v * step); a tangent adds its sign.
  MB_ENCODING_FLOAT        ///< The source's floats, bit for bit.
} MbEncoding;

typedef struct MbAttribute {
  uint32_t semantic;  ///< MbSemantic.
  uint32_t index;     ///< Which set, or which morph target.
  uint32_t encoding;  ///< MbEncoding.
  /// Bytes per vertex in MB_FORMAT_COMPACT, or 0 if the values do not fit that format.
  uint32_t compact_bytes;
  float step;  ///< 0 for positions and morph positions, which use the mesh's position_step.
} MbAttribute;

enum { MB_MESH_SKINNED = 1, MB_MESH_MORPHED = 2, MB_MESH_DOUBLE_SIDED = 4 };

typedef struct MbMesh {
  const char* name;
  uint32_t flags;                             ///< MB_MESH_*. A mesh with any flag has no cones.
  uint32_t first_attribute, attribute_count;  ///< The position comes first.
  uint32_t first_morph_target, morph_target_count;
  uint32_t first_segment_ref, segment_count;  ///< A run of MbInfo::segment_refs.
  uint32_t root_node;                         ///< Of its LOD hierarchy, or MB_NONE.
  uint32_t meshlet_count;                     ///< Over all levels.
  MbFloat3 box_min, box_max;                  ///< Around every decoded position.
  float position_step;
  float position_error;  ///< No decoded position is farther than this from its source.
  MbFloat3 grid_origin;  ///< For mbUnpackPosition().
  MbFloat3 cull_origin;  ///< For mbUnpackBounds().
  float cull_scale;
  uint32_t first_joint_bounds, joint_bounds_count;  ///< One for each joint that moves a vertex.
} MbMesh;

/// A box in mesh space around the vertices that a joint moves, under every mix of morph targets.
/// With linear skinning, a posed mesh lies in the hull of these boxes, each moved by its joint.
typedef struct MbJointBounds {
  uint32_t joint;  ///< Within the instance's skin.
  MbFloat3 box_min, box_max;
} MbJointBounds;

/// The joints that move the vertices of one meshlet: a run of MbInfo::meshlet_joints, ascending.
typedef struct MbJointRun {
  uint32_t first, count;
} MbJointRun;

typedef struct MbMorphTarget {
  const char* name;
  /// At rest. Spheres cover every mix of weights from -w to w, where w is 1 or the size of this
  /// one, whichever is more.
  float weight;
} MbMorphTarget;

enum {
  MB_SCENE_NODE_HIDDEN = 1,  ///< The source hides it, and so all below it.
  MB_SCENE_NODE_ANIMATED =
      2,  ///< An animation of the source moves, morphs or hides this very node.
  /// The source gives only its matrix, so `translation`, `rotation` and `scale` say nothing.
  MB_SCENE_NODE_MATRIX = 4,
  MB_SCENE_NODE_UNSEEN = 8  ///< It or an ancestor is hidden.
};

/// A node of the source's tree.
typedef struct MbSceneNode {
  const char* name;
  const char* extras;  ///< JSON, or empty: glTF's `extras`, FBX's user properties.
  uint32_t parent;     ///< An earlier node, or MB_NONE.
  uint32_t source;     ///< Its index in the source, or MB_NONE.
  uint32_t flags;      ///< MB_SCENE_NODE_*.
  double translation[3], rotation[4], scale[3];  ///< For mbComposeMatrix().
  double matrix[16];                             ///< Column-major, its space to its parent's.
  double world[16];                              ///< Its space to world space.
} MbSceneNode;

/// Numbers whose meaning only the engine knows, such as glTF's `_WIND`.
typedef struct MbCustomAttribute {
  const char* name;
  uint32_t components;  ///< 1 to 4.
} MbCustomAttribute;

typedef struct MbCustomValue {
  uint32_t attribute;  ///< In MbInfo::custom_attributes.
  float value[4];
} MbCustomValue;

enum {
  MB_INSTANCE_MIRRORED = 1,  ///< Its front faces are clockwise in world space.
  MB_INSTANCE_HIDDEN = 2,    ///< Its node is MB_SCENE_NODE_UNSEEN: do not draw it.
  /// Its matrix is not its node's `world`: it is skinned, one of a node's many copies, or offset.
  MB_INSTANCE_OFFSET = 4
};

typedef struct MbInstance {
  const char* name;
  uint32_t mesh, material;
  uint32_t skin;       ///< Or MB_NONE.
  uint32_t flags;      ///< MB_INSTANCE_*.
  double matrix[16];   ///< Column-major, mesh to world.
  uint32_t node;       ///< In MbInfo::scene_nodes, or MB_NONE.
  uint32_t primitive;  ///< Its place among the primitives of the node's mesh in the source.
  uint32_t first_custom_value, custom_value_count;
  uint32_t cell;  ///< In MbInfo::cells, or MB_NONE if the assembly does not stand for it.
} MbInstance;

typedef enum MbAlphaMode { MB_ALPHA_OPAQUE = 0, MB_ALPHA_MASK, MB_ALPHA_BLEND } MbAlphaMode;

typedef struct MbMaterial {
  const char* name;
  float base_color[4], emissive[3], metallic, roughness, alpha_cutoff;
  uint32_t alpha_mode;  ///< MbAlphaMode.
  uint32_t double_sided;
  uint32_t first_texture, texture_count;
  uint32_t source;  ///< Its index in the source; MB_NONE for a default material.
  uint32_t unlit;
  /// glTF's `extensions` object as JSON, or empty. What the fields above hold, they override:
  /// `emissive` includes the strength, and a texture's transform may have gone into the UVs.
  const char* extensions;
  const char* extras;  ///< JSON, or empty.
} MbMaterial;

/// These two have glTF's numbers, which are OpenGL's.
typedef enum MbWrap {
  MB_WRAP_REPEAT = 10497,
  MB_WRAP_CLAMP = 33071,
  MB_WRAP_MIRROR = 33648
} MbWrap;
typedef enum MbFilter {
  MB_FILTER_ANY = 0,  ///< The source leaves it to the renderer.
  MB_FILTER_NEAREST = 9728,
  MB_FILTER_LINEAR,
  MB_FILTER_NEAREST_MIPMAP_NEAREST = 9984,
  MB_FILTER_LINEAR_MIPMAP_NEAREST,
  MB_FILTER_NEAREST_MIPMAP_LINEAR,
  MB_FILTER_LINEAR_MIPMAP_LINEAR
} MbFilter;

typedef struct MbTexture {
  const char* slot;
  const char* uri;
  uint32_t uv_set;
  float offset[2], scale[2], rotation;  ///< As in KHR_texture_transform.
  uint32_t wrap_u, wrap_v;              ///< MbWrap.
  uint32_t mag_filter, min_filter;      ///< MbFilter.
  float strength;                       ///< A normal map's scale, or an occlusion map's strength.
  uint32_t source;  ///< The `index` by which MbMaterial::extensions knows it, or MB_NONE.
} MbTexture;

typedef struct MbSkin {
  const char* name;
  uint32_t first_joint, joint_count;
  uint32_t dual_quaternion;  ///< The source blends dual quaternions, and not matrices.
} MbSkin;

typedef struct MbJoint {
  const char* name;
  uint32_t parent;          ///< Within the skin, or MB_NONE.
  double inverse_bind[16];  ///< Mesh space to joint space.
  double rest[16];          ///< Joint space to world space.
  uint32_t node;            ///< In MbInfo::scene_nodes, or MB_NONE.
} MbJoint;

/// Sizes of the arrays of a page or a pack, or the offsets at which a page's arrays begin.
typedef struct MbCounts {
  uint64_t meshlets;
  uint64_t vertices;
  uint64_t vertex_indices;
  uint64_t triangles;
  uint64_t triangle_bytes;  ///< In MB_TRIANGLES_BYTES, with the padding.
} MbCounts;

/// A run of the file that decodes alone. All its meshes have the same attributes.
typedef struct MbPage {
  uint64_t offset, size;  ///< In the file, in bytes.
  MbCounts counts;
  MbCounts before;  ///< The sum of `counts` over the pages before it.
  uint32_t first_segment, segment_count;
  uint32_t first_attribute, attribute_count;
  uint32_t first_dependency, dependency_count;  ///< Earlier pages that LOD needs beside this one.
  /// The room that mbDecodePacked() needs, a multiple of 16. It fills all of it, unless
  /// MbInfo::packed_bytes is 0.
  uint32_t packed_bytes;
} MbPage;

/// The meshlets and vertices that one mesh has in one page. Without LOD, a mesh's segments follow
/// each other, so its meshlets are one run of the pack's.
typedef struct MbSegment {
  uint32_t mesh, page;
  uint32_t first_meshlet, meshlet_count;  ///< Within the page.
  uint32_t first_vertex, vertex_count;    ///< Within the page.
  MbFloat3 box_min, box_max;              ///< In mesh space.
  /// Its first meshlet's entry of MbInfo::joint_runs; MB_NONE if the mesh has no joint bounds.
  uint32_t first_joint_run;
} MbSegment;

/// Neighbouring meshlets that LOD replaces together. Spheres and errors are in mesh space and
/// never shrink toward the root.
typedef struct MbGroup {
  MbFloat3 center;
  float radius;
  float error;     ///< Of what replaces the meshlets; infinite if nothing does.
  uint32_t level;  ///< A meshlet whose source is this group has level + 1.
  uint32_t mesh, page;
  uint32_t first_meshlet, meshlet_count;  ///< Within the page.
} MbGroup;

/// Neighbouring instances that the assembly stands for together. Draw them when the group's error
/// shows; otherwise the assembly's meshlets that have it as their source, or coarser ones, do.
typedef struct MbCell {
  uint32_t group;  ///< It has no meshlets, and is in the space of the assembly's meshes.
  uint32_t first_member, member_count;  ///< A run of MbInfo::cell_members.
} MbCell;

/// The compressed bytes that one kind of data takes over all pages.
typedef struct MbStream {
  const char* name;
  uint64_t bytes;
} MbStream;

enum {
  MB_PACK_LOD = 1,
  MB_PACK_UNCOMPRESSED = 2,  ///< Its pages are stored in the classic layout.
  MB_PACK_LOSSLESS = 4,
  MB_PACK_TRIANGLE_IDS = 8,
  MB_PACK_PACKED = 16  ///< Its pages are stored in the packed layout.
};

/// Everything in the directory. Strings end with a zero byte and are as the model had them:
/// usually UTF-8, but not checked. All pointers live as long as the MbPack.
typedef struct MbInfo {
  uint32_t version_major, version_minor;
  const char* tool_version;
  const char* settings;  ///< `key=value` pairs with spaces between, keyed like the flags.
  uint32_t flags;        ///< MB_PACK_*.
  uint32_t max_vertices, max_triangles;
  uint32_t root_page_count;  ///< This many pages, and any longer prefix, are a complete model.
  uint64_t file_bytes, directory_end;
  uint64_t source_triangles;  ///< Those of level 0.
  MbCounts counts;

  const MbMesh* meshes;
  const MbAttribute* attributes;
  const MbMorphTarget* morph_targets;
  const MbInstance* instances;
  const MbMaterial* materials;
  const MbTexture* textures;
  const MbSkin* skins;
  const MbJoint* joints;
  const MbPage* pages;
  const MbSegment* segments;     ///< In the order of the pages.
  const uint32_t* segment_refs;  ///< Indices of the segments, in the order of the meshes.
  const uint32_t* dependencies;
  const MbGroup* groups;  ///< In the order of the pages.
  const MbNode* nodes;
  const MbStream* streams;
  uint32_t mesh_count, attribute_count, morph_target_count, instance_count, material_count;
  uint32_t texture_count, skin_count, joint_count, page_count, segment_count, dependency_count;
  uint32_t group_count, node_count, stream_count;

  // A pack of format 1.0 has none of these.
  const MbSceneNode* scene_nodes;
  const MbCustomAttribute* custom_attributes;
  const MbCustomValue* custom_values;
  const MbJointBounds* joint_bounds;
  const MbJointRun* joint_runs;
  const uint32_t* meshlet_joints;
  uint32_t scene_node_count, custom_attribute_count, custom_value_count;
  uint32_t joint_bounds_count, joint_run_count, meshlet_joint_count;

  /// Per group: the meshes of one object each have a record of a group that they share, and its
  /// lead is the last of these. A group counts as loaded once the page of its lead is.
  const uint32_t* group_leads;
  /// The assembly: coarser levels of all that does not move, merged. Its meshes are the pack's
  /// last, one per material and attribute set, and have one matrix. An engine may ignore all of
  /// this.
  const MbInstance* assembly_instances;
  const MbCell* cells;
  const uint32_t* cell_members;  ///< Instances.
  uint32_t assembly_instance_count, cell_count;

  /// All pages in the packed layout; 0 for an uncompressed pack or one of format 1.0.
  uint64_t packed_bytes;
  /// The size of the slots that the pages were cut to fill, a multiple of 16, or 0 if none.
  uint32_t page_bytes;
} MbInfo;

/// Where a pack and its decoders get memory. All zeros, or a null pointer, means the defaults.
typedef struct MbMemory {
  size_t budget;  ///< The most that the pack, and each decoder, may hold. 0 means 4 GiB.
  void* (*allocate)(void* user, size_t bytes);  ///< Aligned like malloc, which is the default.
  void (*release)(void* user, void* block);
  void* user;
} MbMemory;

typedef struct MbPack MbPack;

/// From the first MB_HEADER_BYTES of a file, how many bytes mbOpenDirectory() needs.
MbResult mbDirectoryEnd(const void* bytes, size_t size, uint64_t* end);

/// Opens a pack from a prefix of the file that holds its directory, for streaming.
/// The pack keeps no pointer to `bytes`.
MbResult mbOpenDirectory(const void* bytes, size_t size, const MbMemory* memory, MbPack** pack);

/// The same for a whole file, whose size must be the one that the header states. A page's checksum
/// is tested when it is decoded.
MbResult mbOpen(const void* bytes, size_t size, const MbMemory* memory, MbPack** pack);

void mbClose(MbPack* pack);

const MbInfo* mbInfo(const MbPack* pack);

// ---- Posing ------------------------------------------------------------------------------------

/// translation * rotation * scale, as glTF has it. The quaternion is x, y, z, w, of any length.
void mbComposeMatrix(const double translation[3], const double rotation[4], const double scale[3],
                     double out[16]);

/// left * right, for column-major matrices. `out` may be either of them.
void mbMultiplyMatrices(const double left[16], const double right[16], double out[16]);

/// The matrix of a rigid instance once its node has the world matrix `node_world`. A node that is
/// flat at rest says nothing of an offset within it, so its instances get `node_world` itself.
void mbPosedMatrix(const MbPack* pack, uint32_t instance, const double node_world[16],
                   double out[16]);

/// A box around a meshlet under linear skinning, from its sphere and its joints. `matrices` has 16
/// numbers for each joint of the skin: the joint's posed world matrix times its `inverse_bind`.
void mbPosedBox(MbFloat3 center, float radius, const uint32_t* joints, uint32_t joint_count,
                const double* matrices, double box_min[3], double box_max[3]);

// ---- Decoding ----------------------------------------------------------------------------------

typedef enum MbFormat {
  MB_FORMAT_FLOAT = 0,  ///< mbComponentCount() floats.
  /// The stored integers, in MbAttribute::compact_bytes: a position as two words for
  /// mbUnpackPosition(); anything else as int16 values, zero-padded to whole words.
  MB_FORMAT_COMPACT
} MbFormat;

typedef enum MbTriangleFormat {
  MB_TRIANGLES_BYTES = 0,  ///< Three bytes each; a meshlet is zero-padded to 4 bytes (Vulkan).
  MB_TRIANGLES_WORDS       ///< One word each: a | b << 10 | c << 20 (Direct3D 12).
} MbTriangleFormat;

/// Where one attribute goes. Interleave attributes by giving them one stride and offset pointers.
/// If the page has no such attribute, its buffer is left as it is.
typedef struct MbAttributeBuffer {
  uint32_t semantic, index;
  uint32_t format;  ///< MbFormat.
  uint32_t stride;  ///< Bytes from one vertex to the next.
  void* data;       ///< The page's first vertex.
} MbAttributeBuffer;

/// Where a page goes. Each pointer is to the page's first element, with room for MbPage::counts,
/// or null to skip that array. The reader only writes there, so mapped GPU memory will do.
typedef struct MbPageBuffers {
  MbMeshletDesc* meshlets;
  MbCullRecord* cull;
  MbMeshletLod* lod;  ///< Left as it is without MB_PACK_LOD.
  void* vertex_indices;
  uint32_t vertex_index_bytes;  ///< 2 or 4.
  void* triangles;
  uint32_t triangle_format;  ///< MbTriangleFormat.
  /// A plain index buffer, three per triangle and contiguous per meshlet, for cluster draws.
  uint32_t* indices;
  const MbAttributeBuffer* attributes;
  uint32_t attribute_count;
  /// Added to every vertex index, vertexBegin and primBegin, to place the page in larger buffers.
  uint32_t base_vertex, base_vertex_index, base_triangle_byte;
  /// Per triangle, meshlet after meshlet, its index in its source primitive; MB_NONE above level 0.
  /// Left as it is without MB_PACK_TRIANGLE_IDS.
#ifdef __cplusplus
  uint32_t* triangle_ids = nullptr;  // So that an initializer may end before it, without a warning.
#else
  uint32_t* triangle_ids;
#endif
} MbPageBuffers;

typedef struct MbDecoder MbDecoder;

/// Working memory for one thread. Destroy it before the pack is closed.
MbResult mbCreateDecoder(const MbPack* pack, MbDecoder** decoder);
void mbDestroyDecoder(MbDecoder* decoder);

/// Decodes one page from its bytes: MbPage::size of them, from MbPage::offset of the file.
/// Those of an uncompressed or packed pack must be 4-byte aligned. After an error the buffers hold
/// nothing of use.
MbResult mbDecodePage(MbDecoder* decoder, uint32_t page, const void* bytes, size_t size,
                      const MbPageBuffers* buffers);

/// The same into the packed layout, which shader.h reads: one block that may lie anywhere. `out` is
/// 4-byte aligned, has room for MbPage::packed_bytes and is only written to. `out_bytes`, unless it
/// is null, gets how many that took. For an MB_PACK_PACKED pack this is a check and a copy.
MbResult mbDecodePacked(MbDecoder* decoder, uint32_t page, const void* bytes, size_t size,
                        void* out, uint32_t* out_bytes);

/// That check alone: a page of an MB_PACK_PACKED pack that passes can be uploaded as it lies.
MbResult mbCheckPacked(const MbPack* pack, uint32_t page, const void* bytes, size_t size);

/// The arrays of a page of an MB_PACK_UNCOMPRESSED pack, in place, with all bases zero.
typedef struct MbPageView {
  const MbMeshletDesc* meshlets;
  const MbCullRecord* cull;
  const MbMeshletLod* lod;  ///< Null without MB_PACK_LOD.
  const uint16_t* vertex_indices;
  const uint8_t* triangles;  ///< MB_TRIANGLES_BYTES.
  /// The page's attributes in order, one array after the other, each padded to 16 bytes:
  /// MB_FORMAT_COMPACT where compact_bytes is not 0, else MB_FORMAT_FLOAT.
  const uint8_t* attributes;
  const uint32_t* triangle_ids;  ///< Null without MB_PACK_TRIANGLE_IDS.
} MbPageView;

/// Checks a page's checksum and indices and points into `bytes`, which must be 4-byte aligned.
MbResult mbViewPage(const MbPack* pack, uint32_t page, const void* bytes, size_t size,
                    MbPageView* view);

/// VkDrawIndexedIndirectCommand and VkDrawIndirectCommand, which Direct3D 12 shares.
typedef struct MbIndexedDraw {
  uint32_t index_count, instance_count, first_index;
  int32_t vertex_offset;
  uint32_t first_instance;
} MbIndexedDraw;
typedef struct MbDraw {
  uint32_t vertex_count, instance_count, first_vertex, first_instance;
} MbDraw;

/// One draw per meshlet over MbPageBuffers::indices, whose place in the index buffer is
/// `first_index`. first_instance is the cluster ID, counted from `first_cluster`. A non-indexed
/// draw covers the same range, for a shader that fetches the index itself. Either may be null.
void mbClusterDraws(const MbMeshletDesc* meshlets, uint32_t count, uint32_t first_index,
                    uint32_t first_cluster, MbIndexedDraw* indexed, MbDraw* plain);

// ---- LOD ---------------------------------------------------------------------------------------

/// A view of one instance, in its mesh's space, as mbErrorShows() and mbPlaneCulls() take it.
typedef struct MbView {
  MbFloat3 eye;
  float near_distance, threshold;
  const float* planes;  ///< Normal and offset, 4 floats a plane.
  uint32_t plane_count;
} MbView;

/// The view for an orthographic camera; `limit` is that of mbErrorShowsOrthographic().
MbView mbOrthographicView(float limit, const float* planes, uint32_t plane_count);

/// Writes MbInfo::groups and MbInfo::nodes for a walk on the GPU, with the largest float in place
/// of infinite errors.
void mbGpuHierarchy(const MbPack* pack, MbGroupRecord* groups, MbNode* nodes);

/// Finds the groups of a mesh that are in view and whose error shows, in time that follows their
/// number. Of their meshlets, draw those whose source's error does not show or is not loaded.
/// Returns how many there are, and writes at most `capacity` of them.
uint32_t mbSelectGroups(const MbPack* pack, uint32_t mesh, const MbView* view, uint32_t* groups,
                        uint32_t capacity);

/// Finds the instances to draw beside MbInfo::assembly_instances: those of no cell, and of the
/// cells that are in view and whose error shows. The view is that of the assembly's instances.
/// `loaded` has a byte per page, or is null if all are. Returns how many there are, and writes at
/// most `capacity`.
uint32_t mbSelectInstances(const MbPack* pack, const MbView* view, const uint8_t* loaded,
                           uint32_t* instances, uint32_t capacity);

/// Sets needed[page] to 1 for the pages of those groups and all that they depend on. `needed` has
/// a byte per page; zero it, then call this for each instance.
void mbMarkPages(const MbPack* pack, uint32_t mesh, const MbView* view, uint8_t* needed);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size)

#endif
