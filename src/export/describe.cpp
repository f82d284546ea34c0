// The directory as JSON, for `info --json` and scene.json.

#include "export/describe.hpp"

#include <algorithm>

#include "base/attribute_names.hpp"
#include "export/json_text.hpp"
#include "meshbake/export.hpp"

namespace meshbake {
namespace {

std::string jsonPoint(MbFloat3 p) {
  return jsonArray(std::array{p.x, p.y, p.z});
}

std::string sizeMembers(const MbInfo& info, const MeshSize& size) {
  const double meshlets = std::max<uint64_t>(size.meshlets, 1);
  return fmt::format(
      R"(,"triangles":{},"instances":{},"fillPercent":{:.2f},"vertexFillPercent":{:.2f},)"
      R"("worldError":{})",
      size.triangles, size.instances, 100 * size.triangles / meshlets / info.max_triangles,
      100 * size.meshlet_vertices / meshlets / info.max_vertices, size.world_error);
}

/// `sizes` may be empty.
JsonList meshList(const Pack& pack, std::span<const MeshSize> sizes) {
  JsonList meshes;
  uint64_t first_meshlet = 0;
  uint64_t first_vertex = 0;
  uint64_t morph_floats = 0;
  for (const MbMesh& mesh : pack.meshes()) {
    uint64_t vertex_count = 0;
    for (const uint32_t s :
         std::span(pack.info().segment_refs + mesh.first_segment_ref, mesh.segment_count)) {
      vertex_count += pack.info().segments[s].vertex_count;
    }
    const uint64_t morph_offset = sizeof(float) * morph_floats;
    std::vector<std::string> attributes;
    for (const MbAttribute& attribute : pack.attributes(mesh)) {
      attributes.push_back('"' + attributeLabel(attribute) + '"');
      if (mbIsMorph(attribute.semantic) != 0) morph_floats += 3 * vertex_count;
    }
    std::vector<std::string> targets;
    for (const MbMorphTarget& t :
         std::span(pack.info().morph_targets + mesh.first_morph_target, mesh.morph_target_count)) {
      targets.push_back(fmt::format(R"({{"name":{},"weight":{}}})", jsonString(t.name), t.weight));
    }
    std::vector<std::string> joints;
    for (const MbJointBounds& b : pack.jointBounds(mesh)) {
      joints.push_back(fmt::format(R"({{"joint":{},"min":{},"max":{}}})", b.joint,
                                   jsonPoint(b.box_min), jsonPoint(b.box_max)));
    }
    meshes.add(
        R"({{"name":{},"firstMeshlet":{},"meshletCount":{},"firstVertex":{},"vertexCount":{},)"
        R"("attributes":{},"min":{},"max":{},"positionStep":{},"positionError":{},)"
        R"("doubleSided":{},"skinned":{},"morphTargets":{},"morphByteOffset":{},)"
        R"("jointBounds":{}{}}})",
        jsonString(mesh.name), first_meshlet, mesh.meshlet_count, first_vertex, vertex_count,
        jsonArray(attributes), jsonPoint(mesh.box_min), jsonPoint(mesh.box_max), mesh.position_step,
        mesh.position_error, (mesh.flags & MB_MESH_DOUBLE_SIDED) != 0,
        (mesh.flags & MB_MESH_SKINNED) != 0, jsonArray(targets), morph_offset, jsonArray(joints),
        sizes.empty() ? "" : sizeMembers(pack.info(), sizes[meshes.size()]));
    first_meshlet += mesh.meshlet_count;
    first_vertex += vertex_count;
  }
  return meshes;
}

JsonList instanceList(const Pack& pack, std::span<const MbInstance> list) {
  JsonList instances;
  for (const MbInstance& i : list) {
    std::vector<std::string> values;
    for (const MbCustomValue& custom : pack.customValues(i)) {
      const MbCustomAttribute& attribute = pack.customAttributes()[custom.attribute];
      values.push_back(fmt::format("{}:{}", jsonString(attribute.name),
                                   jsonArray(std::span(custom.value, attribute.components))));
    }
    instances.add(R"({{"name":{},"mesh":{},"material":{},"skin":{},"mirrored":{},"matrix":{},)"
                  R"("node":{},"primitive":{},"hidden":{},"cell":{},"custom":{{{}}}}})",
                  jsonString(i.name), i.mesh, i.material, jsonIndex(i.skin),
                  (i.flags & MB_INSTANCE_MIRRORED) != 0, jsonArray(i.matrix), jsonIndex(i.node),
                  i.primitive, (i.flags & MB_INSTANCE_HIDDEN) != 0, jsonIndex(i.cell),
                  fmt::join(values, ","));
  }
  return instances;
}

JsonList cellList(const Pack& pack) {
  JsonList cells;
  for (const MbCell& cell : pack.cells()) {
    const MbGroup& group = pack.groups()[cell.group];
    cells.add(R"({{"center":{},"radius":{},"error":{}}})", jsonPoint(group.center), group.radius,
              group.error);
  }
  return cells;
}

JsonList nodeList(const Scene& scene) {
  JsonList nodes;
  for (const Node& n : scene.nodes) {
    const std::string parts = n.trs
                                  ? fmt::format(R"(,"translation":{},"rotation":{},"scale":{})",
                                                jsonArray(n.trs->translation),
                                                jsonArray(n.trs->rotation), jsonArray(n.trs->scale))
                                  : "";
    nodes.add(R"({{"name":{},"parent":{},"matrix":{}{},"hidden":{},"animated":{},"source":{},)"
              R"("extras":{}}})",
              jsonString(n.name), jsonIndex(n.parent), jsonArray(n.matrix), parts, n.hidden,
              n.animated, jsonIndex(n.source), jsonValue(n.extras));
  }
  return nodes;
}

JsonList customList(const Scene& scene) {
  JsonList attributes;
  for (const CustomAttribute& a : scene.custom_attributes) {
    attributes.add(R"({{"name":{},"components":{}}})", jsonString(a.name), a.components);
  }
  return attributes;
}

JsonList materialList(const Scene& scene) {
  JsonList materials;
  for (const Material& m : scene.materials) {
    materials.add(R"({{"name":{},"baseColor":{},"emissive":{},"metallic":{},"roughness":{},)"
                  R"("alphaMode":{},"alphaCutoff":{},"doubleSided":{},"textures":{},)"
                  R"("source":{},"unlit":{},"extensions":{},"extras":{}}})",
                  jsonString(m.name), jsonArray(m.base_color), jsonArray(m.emissive), m.metallic,
                  m.roughness, jsonAlphaMode(m), m.alpha_cutoff, m.double_sided,
                  jsonTextures(m.textures), jsonIndex(m.source), m.unlit, jsonValue(m.extensions),
                  jsonValue(m.extras));
  }
  return materials;
}

JsonList skinList(const Scene& scene) {
  JsonList skins;
  for (const Skin& skin : scene.skins) {
    JsonList joints;
    for (const Joint& j : skin.joints) {
      joints.add(R"({{"name":{},"parent":{},"inverseBind":{},"rest":{},"node":{}}})",
                 jsonString(j.name), jsonIndex(j.parent), jsonArray(j.inverse_bind),
                 jsonArray(j.rest), jsonIndex(j.node));
    }
    skins.add(R"({{"name":{},"dualQuaternion":{},"joints":[{}]}})", jsonString(skin.name),
              skin.dual_quaternion, joints.text());
  }
  return skins;
}

}  // namespace

std::string attributeLabel(const MbAttribute& attribute) {
  if (mbIsMorph(attribute.semantic) != 0) {
    return fmt::format("morph{}.{}", attribute.index,
                       kAttributeNames.at(attribute.semantic - MB_MORPH_POSITION));
  }
  std::string label(kAttributeNames[attribute.semantic]);
  if (attribute.semantic >= MB_UV || attribute.index != 0) label += std::to_string(attribute.index);
  return label;
}

namespace {

void describePack(const TextOutput& output, const Pack& pack, std::span<const MeshSize> sizes,
                  std::string_view members) {
  const MbInfo& info = pack.info();
  const Scene scene = describeScene(pack);
  const double bits = 8.0 / std::max<uint64_t>(1, info.source_triangles);
  const std::optional<double> fill = slotFill(info);
  JsonList streams;
  for (const MbStream& stream : std::span(info.streams, info.stream_count)) {
    streams.add(R"({{"name":{},"bytes":{},"bitsPerTriangle":{:.3f}}})", jsonString(stream.name),
                stream.bytes, bits * stream.bytes);
  }
  output(fmt::format(
      R"({{"version":1,"formatVersion":"{}.{}","toolVersion":{},"settings":{},
"lod":{},"compressed":{},"lossless":{},"triangleIds":{},"maxVertices":{},"maxTriangles":{},
"bytes":{},"directoryBytes":{},"bitsPerTriangle":{:.3f},"pages":{},
"gpuBytes":{},"slotBytes":{},"slotFillPercent":{},
"triangles":{},"storedTriangles":{},"meshlets":{},"vertices":{},"vertexIndices":{})",
      info.version_major, info.version_minor, jsonString(info.tool_version),
      jsonString(info.settings), (info.flags & MB_PACK_LOD) != 0,
      (info.flags & (MB_PACK_UNCOMPRESSED | MB_PACK_PACKED)) == 0,
      (info.flags & MB_PACK_LOSSLESS) != 0, (info.flags & MB_PACK_TRIANGLE_IDS) != 0,
      info.max_vertices, info.max_triangles, info.file_bytes, info.directory_end,
      bits * info.file_bytes, info.page_count, gpuBytes(info),
      fill ? fmt::to_string(info.page_bytes) : "null",
      fill ? fmt::format("{:.2f}", 100 * *fill) : "null", info.source_triangles,
      info.counts.triangles, info.counts.meshlets, info.counts.vertices,
      info.counts.vertex_indices));
  const auto list = [&](std::string_view name, const JsonList& records) {
    output(fmt::format(",\n\"{}\":[", name));
    output(records.text());
    output("]");
  };
  list("streams", streams);
  list("meshes", meshList(pack, sizes));
  list("instances", instanceList(pack, pack.instances()));
  list("materials", materialList(scene));
  list("skins", skinList(scene));
  list("nodes", nodeList(scene));
  list("customAttributes", customList(scene));
  list("assemblyInstances", instanceList(pack, pack.assemblyInstances()));
  list("cells", cellList(pack));
  output(members);
  output("}\n");
}

}  // namespace

std::string describeJson(const Pack& pack) {
  std::string text;
  describePack([&](std::string_view piece) { text += piece; }, pack, {}, "");
  return text;
}

uint64_t jsonBytes(const MbInfo& info) {
  // A copy of the scene, and its longest list as text that grows.
  constexpr uint64_t kTextBytesPerRecord = 800;
  return info.mesh_count * sizeof(Mesh) + info.instance_count * sizeof(Instance) +
         info.scene_node_count * sizeof(Node) +
         kTextBytesPerRecord *
             std::max({info.mesh_count, info.instance_count, info.scene_node_count});
}

void writeJson(const TextOutput& output, const PackSizes& sizes, std::string_view members) {
  JsonList levels;
  for (const LevelSize& level : sizes.levels()) {
    levels.add(R"({{"level":{},"assembly":{},"triangles":{},"error":{},"distance":{},)"
               R"("placedTriangles":{},"medianError":{}}})",
               level.level, level.is_assembly, level.triangles, level.error,
               switchingDistance(level.error), level.placed_triangles, level.median_error);
  }
  describePack(output, sizes.pack(), sizes.meshes(),
               fmt::format(",\n\"placedTriangles\":{},\n\"levels\":[{}]{}", sizes.placedTriangles(),
                           levels.text(), members));
}

}  // namespace meshbake
