#include "import/assimp/assimp.hpp"

#include <assimp/scene.h>

#include <assimp/Importer.hpp>

#include "import/materials.hpp"
#include "import/polygon.hpp"
#include "import/refusal.hpp"
#include "import/vectors.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {

static_assert(std::is_same_v<ai_real, float>);

AssimpScene::AssimpScene(std::span<const uint8_t> bytes, const char* extension)
    : importer_(std::make_unique<Assimp::Importer>()),
      scene_(importer_->ReadFileFromMemory(bytes.data(), bytes.size(), 0, extension)) {
  if (scene_ != nullptr) return;
  const std::string_view cause = importer_->GetErrorString();
  if (cause.find("bad_alloc") != std::string_view::npos) throw std::bad_alloc();
  refuse("the file is damaged; export or copy it again (Assimp says {})", quote(cause));
}

AssimpScene::~AssimpScene() = default;

std::vector<Channel> channelsOf(const aiMesh& source) {
  std::vector<Channel> channels;
  const auto add = [&]<class T>(MbSemantic semantic, uint32_t index, const T* values) {
    if (values != nullptr)
      channels.push_back(
          {semantic, index, reinterpret_cast<const float*>(values), sizeof(T) / sizeof(float)});
  };
  add(MB_NORMAL, 0, source.mNormals);
  if (source.mNormals != nullptr && source.mBitangents != nullptr) {
    add(MB_TANGENT, 0, source.mTangents);
    add(MB_TANGENT, 1, source.mBitangents);
  }
  for (uint32_t i = 0; i < AI_MAX_NUMBER_OF_TEXTURECOORDS; ++i)
    add(MB_UV, i, source.mTextureCoords[i]);
  for (uint32_t i = 0; i < AI_MAX_NUMBER_OF_COLOR_SETS; ++i) add(MB_COLOR, i, source.mColors[i]);
  return channels;
}

Mesh copyVertices(const aiMesh& source, std::span<const uint32_t> picked) {
  const auto floats = [](const aiVector3D* vectors) {
    return reinterpret_cast<const float*>(vectors);
  };
  const size_t count = source.mNumVertices;
  Mesh mesh;
  mesh.positions = gather({floats(source.mVertices), count * 3}, 3, picked);
  for (const Channel& channel : channelsOf(source)) {
    if (channel.semantic == MB_TANGENT && channel.index == 1) continue;
    const size_t width = mbComponentCount(channel.semantic);
    Array<float>& values = mesh.attributes.emplace_back(channel.semantic, channel.index).values;
    if (width == channel.stride) {
      values = gather({channel.values, count * width}, width, picked);
      continue;
    }
    values.resize(picked.size() * width);
    parallelBlocks(picked.size(), kBlockItems, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        float* out = &values[i * width];
        const glm::dvec3 value = vectorAt(channel.values, picked[i]);
        if (channel.semantic == MB_UV) {
          out[0] = static_cast<float>(value.x);
          out[1] = static_cast<float>(1 - value.y);
          continue;
        }
        storeVector(value, out);
        const glm::dvec3 across = glm::cross(vectorAt(floats(source.mNormals), picked[i]), value);
        out[3] = glm::dot(across, vectorAt(floats(source.mBitangents), picked[i])) < 0 ? -1 : 1;
      }
    });
  }
  return mesh;
}

void addMeshes(Context& context, std::string_view bytes, const char* extension) {
  const AssimpScene source(asBytes(bytes), extension);
  Scene& scene = context.model.scene;
  scene.materials.push_back(defaultMaterial());
  size_t lines = 0;
  for (const aiMesh* from : std::span(source->mMeshes, source->mNumMeshes)) {
    if (from->mFaces == nullptr || from->mVertices == nullptr) continue;
    Array<uint32_t> corners;
    Array<uint32_t> starts = {0};
    corners.reserve(size_t{from->mNumFaces} * 3);
    starts.reserve(size_t{from->mNumFaces} + 1);
    for (const aiFace& face : std::span(from->mFaces, from->mNumFaces)) {
      corners.insert(corners.end(), face.mIndices, face.mIndices + face.mNumIndices);
      starts.push_back(static_cast<uint32_t>(corners.size()));
    }
    checkIndices(corners, from->mNumVertices);
    Mesh mesh = copyVertices(*from, countingIndices(from->mNumVertices));
    mesh.name = from->mName.C_Str();
    lines += triangulateMesh(mesh, corners, starts);
    if (mesh.indices.empty()) continue;
    scene.instances.push_back({mesh.name, static_cast<uint32_t>(scene.meshes.size())});
    scene.meshes.push_back(std::move(mesh));
  }
  context.leaveOut(lines, "line");
}

void checkPrecision(const Scene& scene, int bits) {
  Box box;
  for (const Mesh& mesh : scene.meshes) {
    for (size_t i = 0; i < mesh.vertexCount(); ++i) box.add(vectorAt(mesh.positions.data(), i));
  }
  if (largest(glm::abs(box.center())) > std::ldexp(box.longestSide(), 23 - bits)) {
    refuse(
        "it lies too far from the origin to be read exactly; export it as OBJ, or move it to the "
        "origin");
  }
}

}  // namespace meshbake::import
