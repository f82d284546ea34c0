#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <assimp/Importer.hpp>
#include <stdexcept>

#include "baseline.hpp"

namespace baseline {
namespace {

const aiScene& readScene(Assimp::Importer& importer, const std::filesystem::path& path) {
  const aiScene* scene = importer.ReadFile(path.string(), aiProcess_Triangulate);
  if (scene == nullptr) throw std::runtime_error(path.string() + ": " + importer.GetErrorString());
  return *scene;
}

Mesh convertMesh(const aiScene& scene, const aiMesh& source, bool positions_only) {
  Mesh mesh;
  mesh.has_normals = !positions_only && source.HasNormals();
  mesh.has_uvs = !positions_only && source.HasTextureCoords(0);
  int double_sided = 0;
  scene.mMaterials[source.mMaterialIndex]->Get(AI_MATKEY_TWOSIDED, double_sided);
  mesh.has_cones = double_sided == 0 && !source.HasBones() && source.mNumAnimMeshes == 0;
  mesh.vertices.resize(source.mNumVertices);
  for (uint32_t v = 0; v < source.mNumVertices; ++v) {
    Vertex& vertex = mesh.vertices[v];
    vertex.position = {source.mVertices[v].x, source.mVertices[v].y, source.mVertices[v].z};
    if (mesh.has_normals) {
      vertex.normal = {source.mNormals[v].x, source.mNormals[v].y, source.mNormals[v].z};
    }
    if (mesh.has_uvs) vertex.uv = {source.mTextureCoords[0][v].x, source.mTextureCoords[0][v].y};
  }
  mesh.indices.reserve(size_t{3} * source.mNumFaces);
  for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
    if (face.mNumIndices != 3) continue;
    mesh.indices.insert(mesh.indices.end(), face.mIndices, face.mIndices + 3);
  }
  return mesh;
}

void addInstances(const aiNode& node, const aiMatrix4x4& parent, Model& model) {
  const aiMatrix4x4 world = parent * node.mTransformation;
  for (const uint32_t mesh : std::span(node.mMeshes, node.mNumMeshes)) {
    if (model.meshes[mesh].indices.empty()) continue;
    Instance& instance = model.instances.emplace_back();
    instance.mesh = mesh;
    for (uint32_t i = 0; i < 16; ++i) instance.matrix[i] = world[i % 4][i / 4];
  }
  for (const aiNode* child : std::span(node.mChildren, node.mNumChildren)) {
    addInstances(*child, world, model);
  }
}

const float* positions(const Mesh& mesh) {
  return reinterpret_cast<const float*>(mesh.vertices.data());
}

}  // namespace

void readOnly(const std::filesystem::path& path) {
  Assimp::Importer importer;
  readScene(importer, path);
}

Model load(const std::filesystem::path& path, bool positions_only) {
  Assimp::Importer importer;
  const aiScene& scene = readScene(importer, path);
  Model model;
  for (const aiMesh* mesh : std::span(scene.mMeshes, scene.mNumMeshes)) {
    model.meshes.push_back(convertMesh(scene, *mesh, positions_only));
  }
  addInstances(*scene.mRootNode, {}, model);
  return model;
}

void weld(Mesh& mesh) {
  std::vector<uint32_t> remap(mesh.vertices.size());
  std::vector<Vertex> welded(meshopt_generateVertexRemap(remap.data(), mesh.indices.data(),
                                                         mesh.indices.size(), mesh.vertices.data(),
                                                         mesh.vertices.size(), sizeof(Vertex)));
  meshopt_remapVertexBuffer(welded.data(), mesh.vertices.data(), mesh.vertices.size(),
                            sizeof(Vertex), remap.data());
  meshopt_remapIndexBuffer(mesh.indices.data(), mesh.indices.data(), mesh.indices.size(),
                           remap.data());
  mesh.vertices = std::move(welded);
}

void optimizeCache(Mesh& mesh) {
  meshopt_optimizeVertexCache(mesh.indices.data(), mesh.indices.data(), mesh.indices.size(),
                              mesh.vertices.size());
}

void partition(Mesh& mesh) {
  mesh.meshlets.resize(
      meshopt_buildMeshletsBound(mesh.indices.size(), kMaxVertices, kMaxTriangles));
  mesh.meshlet_vertices.resize(mesh.indices.size());
  mesh.meshlet_triangles.resize(mesh.indices.size());
  mesh.meshlets.resize(meshopt_buildMeshlets(
      mesh.meshlets.data(), mesh.meshlet_vertices.data(), mesh.meshlet_triangles.data(),
      mesh.indices.data(), mesh.indices.size(), positions(mesh), mesh.vertices.size(),
      sizeof(Vertex), kMaxVertices, kMaxTriangles, kConeWeight));
}

void finishMeshlets(Mesh& mesh) {
  for (const meshopt_Meshlet& meshlet : mesh.meshlets) {
    uint32_t* vertices = &mesh.meshlet_vertices[meshlet.vertex_offset];
    uint8_t* triangles = &mesh.meshlet_triangles[meshlet.triangle_offset];
    meshopt_optimizeMeshlet(vertices, triangles, meshlet.triangle_count, meshlet.vertex_count);
    meshopt_Bounds& bounds = mesh.bounds.emplace_back(
        meshopt_computeMeshletBounds(vertices, triangles, meshlet.triangle_count, positions(mesh),
                                     mesh.vertices.size(), sizeof(Vertex)));
    if (!mesh.has_cones) {
      bounds = {{bounds.center[0], bounds.center[1], bounds.center[2]},
                bounds.radius,
                {},
                {},
                1,
                {},
                127};
    }
  }
}

Model build(const std::filesystem::path& path, bool positions_only) {
  Model model = load(path, positions_only);
  for (Mesh& mesh : model.meshes) {
    weld(mesh);
    optimizeCache(mesh);
    partition(mesh);
    finishMeshlets(mesh);
  }
  return model;
}

}  // namespace baseline
