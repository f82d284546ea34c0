// Tells the script a pack's directory, value by value, as the objects of directory.ts.

#include <algorithm>
#include <cstdint>
#include <span>

#include "meshbake/reader.h"

// The script's. Each adds a value to the object or list that is open; in a list the key is unused.
extern "C" {
void putNumber(const char* key, double value);
void putDoubles(const char* key, const double* values, size_t count);
void putBoolean(const char* key, bool value);
void putText(const char* key, const char* value);
void putNull(const char* key);
void beginObject(const char* key);
void beginList(const char* key);
void endValue();
}

namespace {

void putIndex(const char* key, uint32_t index) {
  index == MB_NONE ? putNull(key) : putNumber(key, index);
}

template <class Number, size_t kCount>
void putNumbers(const char* key, const Number (&values)[kCount]) {
  double wide[kCount];
  std::ranges::copy(values, wide);
  putDoubles(key, wide, kCount);
}

void putPoint(const char* key, MbFloat3 point) {
  const float values[] = {point.x, point.y, point.z};
  putNumbers(key, values);
}

void putCounts(const char* key, const MbCounts& counts) {
  beginObject(key);
  putNumber("meshlets", static_cast<double>(counts.meshlets));
  putNumber("vertices", static_cast<double>(counts.vertices));
  putNumber("vertexIndices", static_cast<double>(counts.vertex_indices));
  putNumber("triangles", static_cast<double>(counts.triangles));
  putNumber("triangleBytes", static_cast<double>(counts.triangle_bytes));
  endValue();
}

class Describer {
 public:
  explicit Describer(const MbInfo& info) : info_(info) {}

  void describe() const {
    putText("toolVersion", info_.tool_version);
    putText("settings", info_.settings);
    putBoolean("hasLod", (info_.flags & MB_PACK_LOD) != 0);
    putBoolean("hasTriangleIds", (info_.flags & MB_PACK_TRIANGLE_IDS) != 0);
    putNumber("maxVertices", info_.max_vertices);
    putNumber("maxTriangles", info_.max_triangles);
    putNumber("fileBytes", static_cast<double>(info_.file_bytes));
    putNumber("rootPageCount", info_.root_page_count);
    putNumber("sourceTriangles", static_cast<double>(info_.source_triangles));
    putCounts("counts", info_.counts);
    list("meshes", info_.meshes, info_.mesh_count);
    list("instances", info_.instances, info_.instance_count);
    list("assemblyInstances", info_.assembly_instances, info_.assembly_instance_count);
    list("materials", info_.materials, info_.material_count);
    list("nodes", info_.scene_nodes, info_.scene_node_count);
    list("skins", info_.skins, info_.skin_count);
    list("customAttributes", info_.custom_attributes, info_.custom_attribute_count);
    list("pages", info_.pages, info_.page_count);
    list("groups", info_.groups, info_.group_count);
  }

 private:
  template <class Row>
  void list(const char* key, const Row* rows, uint32_t count) const {
    beginList(key);
    for (const Row& row : std::span(rows, count)) {
      beginObject(key);
      put(row);
      endValue();
    }
    endValue();
  }

  static void put(const MbAttribute& a) {
    static constexpr const char* kSemantics[] = {
        "position", "normal",        "tangent",     "uv",           "color", "joints",
        "weights",  "morphPosition", "morphNormal", "morphTangent", "custom"};
    static_assert(std::size(kSemantics) == MB_CUSTOM + 1);
    putText("semantic", kSemantics[a.semantic]);
    putNumber("index", a.index);
    putNumber("itemSize", mbComponentCount(static_cast<MbSemantic>(a.semantic)));
    putNumber("step", a.step);
  }

  static void put(const MbMorphTarget& target) {
    putText("name", target.name);
    putNumber("weight", target.weight);
  }

  void put(const MbMesh& mesh) const {
    putText("name", mesh.name);
    list("attributes", info_.attributes + mesh.first_attribute, mesh.attribute_count);
    list("morphTargets", info_.morph_targets + mesh.first_morph_target, mesh.morph_target_count);
    putPoint("boxMin", mesh.box_min);
    putPoint("boxMax", mesh.box_max);
    putNumber("positionStep", mesh.position_step);
    putNumber("positionError", mesh.position_error);
    putPoint("cullOrigin", mesh.cull_origin);
    putNumber("cullScale", mesh.cull_scale);
  }

  static void put(const MbCustomValue& value) {
    putNumber("attribute", value.attribute);
    putNumbers("value", value.value);
  }

  void put(const MbInstance& instance) const {
    putText("name", instance.name);
    putNumber("mesh", instance.mesh);
    putNumber("material", instance.material);
    putIndex("skin", instance.skin);
    putIndex("node", instance.node);
    putBoolean("mirrored", (instance.flags & MB_INSTANCE_MIRRORED) != 0);
    putBoolean("hidden", (instance.flags & MB_INSTANCE_HIDDEN) != 0);
    putNumbers("matrix", instance.matrix);
    list("customValues", info_.custom_values + instance.first_custom_value,
         instance.custom_value_count);
  }

  static void put(const MbTexture& texture) {
    putText("slot", texture.slot);
    putText("uri", texture.uri);
    putNumber("uvSet", texture.uv_set);
    putNumbers("offset", texture.offset);
    putNumbers("scale", texture.scale);
    putNumber("rotation", texture.rotation);
    putNumber("wrapU", texture.wrap_u);
    putNumber("wrapV", texture.wrap_v);
    putNumber("magFilter", texture.mag_filter);
    putNumber("minFilter", texture.min_filter);
    putNumber("strength", texture.strength);
    putIndex("source", texture.source);
  }

  void put(const MbMaterial& material) const {
    static constexpr const char* kAlphaModes[] = {"opaque", "mask", "blend"};
    putText("name", material.name);
    putNumbers("baseColor", material.base_color);
    putNumbers("emissive", material.emissive);
    putNumber("metallic", material.metallic);
    putNumber("roughness", material.roughness);
    putText("alphaMode", kAlphaModes[material.alpha_mode]);
    putNumber("alphaCutoff", material.alpha_cutoff);
    putBoolean("doubleSided", material.double_sided != 0);
    putBoolean("unlit", material.unlit != 0);
    list("textures", info_.textures + material.first_texture, material.texture_count);
    putIndex("source", material.source);
    putText("extensions", material.extensions);
    putText("extras", material.extras);
  }

  static void put(const MbSceneNode& node) {
    putText("name", node.name);
    putText("extras", node.extras);
    putIndex("parent", node.parent);
    putIndex("source", node.source);
    putNumbers("matrix", node.matrix);
    putNumbers("world", node.world);
  }

  static void put(const MbJoint& joint) {
    putText("name", joint.name);
    putIndex("parent", joint.parent);
    putIndex("node", joint.node);
    putNumbers("inverseBind", joint.inverse_bind);
    putNumbers("rest", joint.rest);
  }

  void put(const MbSkin& skin) const {
    putText("name", skin.name);
    putBoolean("dualQuaternion", skin.dual_quaternion != 0);
    list("joints", info_.joints + skin.first_joint, skin.joint_count);
  }

  static void put(const MbCustomAttribute& attribute) {
    putText("name", attribute.name);
    putNumber("components", attribute.components);
  }

  static void put(const MbSegment& segment) {
    putNumber("mesh", segment.mesh);
    putNumber("firstMeshlet", segment.first_meshlet);
    putNumber("meshletCount", segment.meshlet_count);
    putNumber("firstVertex", segment.first_vertex);
    putNumber("vertexCount", segment.vertex_count);
  }

  void put(const MbPage& page) const {
    putNumber("offset", static_cast<double>(page.offset));
    putNumber("size", static_cast<double>(page.size));
    putNumber("packedBytes", page.packed_bytes);
    putCounts("counts", page.counts);
    list("attributes", info_.attributes + page.first_attribute, page.attribute_count);
    list("segments", info_.segments + page.first_segment, page.segment_count);
    beginList("dependencies");
    for (uint32_t i = 0; i < page.dependency_count; ++i) {
      putNumber("", info_.dependencies[page.first_dependency + i]);
    }
    endValue();
  }

  void put(const MbGroup& group) const {
    putPoint("center", group.center);
    putNumber("radius", group.radius);
    putNumber("error", group.error);
    putNumber("level", group.level);
    putNumber("mesh", group.mesh);
    putNumber("page", group.page);
    putNumber("leadPage", info_.groups[info_.group_leads[&group - info_.groups]].page);
    putNumber("firstMeshlet", group.first_meshlet);
    putNumber("meshletCount", group.meshlet_count);
  }

  const MbInfo& info_;
};

}  // namespace

extern "C" void describePack(const MbPack* pack) {
  Describer(*mbInfo(pack)).describe();
}
