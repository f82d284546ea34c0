// The directory as JSON, for `info --json` and scene.json.

#include "base/attribute_names.hpp"
#include "export/json_text.hpp"
#include "meshbake/export.hpp"

namespace meshbake {
namespace {

std::string jsonPoint(MbFloat3 p) {
  return jsonArray(std::array{p.x, p.y, p.z});
}

std::string jsonIndex(uint32_t index) {
  return index == MB_NONE ? "null" : std::to_string(index);
}

JsonList meshList(const Pack& pack, const Scene& scene) {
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
      if (attribute.semantic >= MB_MORPH_POSITION) morph_floats += 3 * vertex_count;
    }
    std::vector<std::string> targets;
    for (const MorphTarget& t : scene.meshes[meshes.size()].morph_targets) {
      targets.push_back(fmt::format(R"({{"name":{},"weight":{}}})", jsonString(t.name), t.weight));
    }
    meshes.add(
        R"({{"name":{},"firstMeshlet":{},"meshletCount":{},"firstVertex":{},"vertexCount":{},)"
        R"("attributes":{},"min":{},"max":{},"positionStep":{},"positionError":{},)"
        R"("doubleSided":{},"skinned":{},"morphTargets":{},"morphByteOffset":{}}})",
        jsonString(mesh.name), first_meshlet, mesh.meshlet_count, first_vertex, vertex_count,
        jsonArray(attributes), jsonPoint(mesh.box_min), jsonPoint(mesh.box_max), mesh.position_step,
        mesh.position_error, (mesh.flags & MB_MESH_DOUBLE_SIDED) != 0,
        (mesh.flags & MB_MESH_SKINNED) != 0, jsonArray(targets), morph_offset);
    first_meshlet += mesh.meshlet_count;
    first_vertex += vertex_count;
  }
  return meshes;
}

JsonList instanceList(const Pack& pack) {
  JsonList instances;
  for (const MbInstance& i : pack.instances()) {
    instances.add(R"({{"name":{},"mesh":{},"material":{},"skin":{},"mirrored":{},"matrix":{}}})",
                  jsonString(i.name), i.mesh, i.material, jsonIndex(i.skin),
                  (i.flags & MB_INSTANCE_MIRRORED) != 0, jsonArray(i.matrix));
  }
  return instances;
}

JsonList materialList(const Scene& scene) {
  JsonList materials;
  for (const Material& m : scene.materials) {
    materials.add(R"({{"name":{},"baseColor":{},"emissive":{},"metallic":{},"roughness":{},)"
                  R"("alphaMode":{},"alphaCutoff":{},"doubleSided":{},"textures":{}}})",
                  jsonString(m.name), jsonArray(m.base_color), jsonArray(m.emissive), m.metallic,
                  m.roughness, jsonAlphaMode(m), m.alpha_cutoff, m.double_sided, jsonTextures(m));
  }
  return materials;
}

JsonList skinList(const Scene& scene) {
  JsonList skins;
  for (const Skin& skin : scene.skins) {
    JsonList joints;
    for (const Joint& j : skin.joints) {
      joints.add(R"({{"name":{},"parent":{},"inverseBind":{},"rest":{}}})", jsonString(j.name),
                 jsonIndex(j.parent), jsonArray(j.inverse_bind), jsonArray(j.rest));
    }
    skins.add(R"({{"name":{},"joints":[{}]}})", jsonString(skin.name), joints.text());
  }
  return skins;
}

}  // namespace

std::string attributeLabel(const MbAttribute& attribute) {
  if (attribute.semantic >= MB_MORPH_POSITION) {
    return fmt::format("morph{}.{}", attribute.index,
                       kAttributeNames.at(attribute.semantic - MB_MORPH_POSITION));
  }
  std::string label(kAttributeNames[attribute.semantic]);
  if (attribute.semantic >= MB_UV || attribute.index != 0) label += std::to_string(attribute.index);
  return label;
}

std::string describeJson(const Pack& pack) {
  const MbInfo& info = pack.info();
  const Scene scene = describeScene(pack);
  const double bits = 8.0 / std::max<uint64_t>(1, info.source_triangles);
  JsonList streams;
  for (const MbStream& stream : std::span(info.streams, info.stream_count)) {
    streams.add(R"({{"name":{},"bytes":{},"bitsPerTriangle":{:.3f}}})", jsonString(stream.name),
                stream.bytes, bits * stream.bytes);
  }
  return fmt::format(
      R"({{"version":1,"formatVersion":"{}.{}","toolVersion":{},"settings":{},
"lod":{},"compressed":{},"lossless":{},"maxVertices":{},"maxTriangles":{},
"bytes":{},"directoryBytes":{},"bitsPerTriangle":{:.3f},"pages":{},
"triangles":{},"storedTriangles":{},"meshlets":{},"vertices":{},"vertexIndices":{},
"streams":[{}],
"meshes":[{}],
"instances":[{}],
"materials":[{}],
"skins":[{}]}}
)",
      info.version_major, info.version_minor, jsonString(info.tool_version),
      jsonString(info.settings), (info.flags & MB_PACK_LOD) != 0,
      (info.flags & MB_PACK_UNCOMPRESSED) == 0, (info.flags & MB_PACK_LOSSLESS) != 0,
      info.max_vertices, info.max_triangles, info.file_bytes, info.directory_end,
      bits * info.file_bytes, info.page_count, info.source_triangles, info.counts.triangles,
      info.counts.meshlets, info.counts.vertices, info.counts.vertex_indices, streams.text(),
      meshList(pack, scene).text(), instanceList(pack).text(), materialList(scene).text(),
      skinList(scene).text());
}

}  // namespace meshbake
