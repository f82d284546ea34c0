#include "import/assimp/convert.hpp"

#include <cfloat>
#include <cstring>
#include <set>

#include "import/colors.hpp"
#include "import/limits.hpp"
#include "import/polygon_mesh.hpp"
#include "import/skinning.hpp"
#include "import/vertices.hpp"

namespace meshbake::import::assimp {
namespace {

static_assert(std::is_same_v<ai_real, float>);

/// The first `width` floats of each.
template <class T>
Array<float> copyValues(const T* values, size_t count, size_t width = sizeof(T) / sizeof(float)) {
  Array<float> copy(count * width);
  for (size_t i = 0; i < count; ++i)
    std::memcpy(&copy[i * width], &values[i], width * sizeof(float));
  return copy;
}

void addWeights(const aiMesh& source, Mesh& mesh) {
  if (source.mNumBones == 0) return;
  Influences influences(source.mNumVertices);
  for (uint32_t joint = 0; joint < source.mNumBones; ++joint) {
    const aiBone& bone = *source.mBones[joint];
    for (const aiVertexWeight& weight : std::span(bone.mWeights, bone.mNumWeights)) {
      if (weight.mVertexId < source.mNumVertices)
        influences.add(weight.mVertexId, static_cast<float>(joint), weight.mWeight);
    }
  }
  influences.store(mesh);
  tidyInfluences(mesh);
}

Mesh convertVertices(const aiMesh& source) {
  const size_t count = source.mNumVertices;
  Mesh mesh;
  mesh.name = source.mName.C_Str();
  mesh.positions = copyValues(source.mVertices, count);
  if (source.mNormals != nullptr)
    mesh.attributes.push_back({MB_NORMAL, 0, copyValues(source.mNormals, count)});
  if (source.mNormals != nullptr && source.mTangents != nullptr && source.mBitangents != nullptr) {
    Array<float>& tangents =
        mesh.attributes.emplace_back(MB_TANGENT, 0, Array<float>(4 * count)).values;
    const auto wide = [](const aiVector3D& v) { return glm::dvec3(v.x, v.y, v.z); };
    for (size_t i = 0; i < count; ++i)
      storeSignedTangent(wide(source.mNormals[i]), wide(source.mTangents[i]),
                         wide(source.mBitangents[i]), &tangents[4 * i]);
  }
  for (uint32_t set = 0; set < AI_MAX_NUMBER_OF_TEXTURECOORDS; ++set) {
    if (source.mTextureCoords[set] != nullptr)
      flipV(
          mesh.attributes.emplace_back(MB_UV, set, copyValues(source.mTextureCoords[set], count, 2))
              .values);
  }
  for (uint32_t set = 0; set < AI_MAX_NUMBER_OF_COLOR_SETS; ++set) {
    if (source.mColors[set] != nullptr)
      guessColorRange(
          mesh.attributes.emplace_back(MB_COLOR, set, copyValues(source.mColors[set], count))
              .values);
  }
  addWeights(source, mesh);
  return mesh;
}

Polygons convertFaces(const aiMesh& source) {
  Polygons polygons;
  for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
    polygons.corners.insert(polygons.corners.end(), face.mIndices,
                            face.mIndices + face.mNumIndices);
    polygons.starts.push_back(static_cast<uint32_t>(polygons.corners.size()));
  }
  checkIndices(polygons.corners, source.mNumVertices);
  return polygons;
}

/// Assimp rounds to floats, which leaves little of a survey's coordinates.
void checkPrecision(const Scene& scene) {
  // With fewer bits across the model, the steps show.
  constexpr int kLeastBits = 9;
  Box box;
  for (const Mesh& mesh : scene.meshes) {
    for (size_t i = 0; i < mesh.vertexCount(); ++i) box.add(vectorAt(mesh.positions.data(), i));
  }
  if (!scene.meshes.empty() && largest(glm::abs(box.center())) >
                                   std::ldexp(box.longestSide(), FLT_MANT_DIG - 1 - kLeastBits)) {
    refuse(
        "it lies too far from the origin to be read exactly; export it as OBJ or PLY, or move it "
        "to the origin");
  }
}

class SceneConverter {
 public:
  SceneConverter(Context& context, const aiScene& source)
      : context_(context),
        scene_(context.model.scene),
        source_(source),
        materials_(context, source) {}

  void convert(const glm::dmat4& to_world) {
    for (const aiAnimation* animation : std::span(source_.mAnimations, source_.mNumAnimations)) {
      for (const aiNodeAnim* channel : std::span(animation->mChannels, animation->mNumChannels))
        animated_.insert(channel->mNodeName.C_Str());
    }
    const aiNode& root = *source_.mRootNode;
    if (root.mNumMeshes > 0) {
      scene_.nodes.push_back({.matrix = toMatrix(to_world), .source = 0});
      nodes_.push_back(&root);
    }
    for (const aiNode* child : std::span(root.mChildren, root.mNumChildren))
      addNode(*child, MB_NONE, to_world, 1);
    worlds_ = worldMatrices(scene_.nodes);
    for (const Node& node : scene_.nodes) parents_.push_back(node.parent);
    for (uint32_t node = 0; node < nodes_.size(); ++node) addInstances(node);
    checkPrecision(scene_);

    context_.leaveOut(lines_, "line");
    context_.leaveOut(source_.mNumAnimations, "animation");
    context_.leaveOut(source_.mNumTextures, "image");
    context_.leaveOut(source_.mNumCameras, "camera");
    context_.leaveOut(source_.mNumLights, "light");
  }

 private:
  void addNode(const aiNode& node, uint32_t parent, const glm::dmat4& before, uint32_t depth) {
    checkNodeDepth(depth);
    const auto number = static_cast<uint32_t>(nodes_.size());
    const std::string_view name = node.mName.C_Str();
    context_.charge(sizeof(Node) + name.size());
    nodes_.push_back(&node);
    by_name_.try_emplace(name, number);
    scene_.nodes.push_back({.name = std::string(name),
                            .parent = parent,
                            .matrix = toMatrix(before * matrixOf(node.mTransformation)),
                            .animated = animated_.contains(name),
                            .source = number});
    for (const aiNode* child : std::span(node.mChildren, node.mNumChildren))
      addNode(*child, number, glm::dmat4(1), depth + 1);
  }

  /// MB_NONE if it has no triangles.
  uint32_t useMesh(uint32_t index) {
    const auto [entry, added] = meshes_.try_emplace(index, MB_NONE);
    const aiMesh& source = *source_.mMeshes[index];
    if (!added || source.mFaces == nullptr || source.mVertices == nullptr) return entry->second;
    within([&] { return label("mesh", source.mName.C_Str(), index); },
           [&] {
             Polygons polygons = convertFaces(source);
             lines_ += polygons.lineCount();
             for (Part& part : makeParts(context_, convertVertices(source), std::move(polygons))) {
               checkTriangleCount(triangles_ += part.mesh.triangleCount());
               entry->second = addPart(context_, part);
             }
           });
    return entry->second;
  }

  Skin convertSkin(const aiMesh& mesh) {
    Skin skin = {mesh.mName.C_Str(), {}};
    std::vector<uint32_t> joints;
    for (const aiBone* bone : std::span(mesh.mBones, mesh.mNumBones)) {
      const auto node = by_name_.find(bone->mName.C_Str());
      if (node == by_name_.end())
        refuse("joint {} is not in the scene; export the skeleton with the mesh",
               quote(bone->mName.C_Str()));
      joints.push_back(node->second);
      context_.charge(sizeof(Joint) + node->first.size());
      skin.joints.push_back({bone->mName.C_Str(), MB_NONE, toMatrix(matrixOf(bone->mOffsetMatrix)),
                             worlds_[node->second], node->second});
    }
    const std::vector<uint32_t> parents = jointParents(joints, parents_);
    for (size_t i = 0; i < joints.size(); ++i) skin.joints[i].parent = parents[i];
    return skin;
  }

  void addInstances(uint32_t node) {
    for (uint32_t primitive = 0; primitive < nodes_[node]->mNumMeshes; ++primitive) {
      const uint32_t index = nodes_[node]->mMeshes[primitive];
      if (index >= source_.mNumMeshes || useMesh(index) == MB_NONE) continue;
      const aiMesh& mesh = *source_.mMeshes[index];
      checkInstanceCount(scene_.instances.size() + 1);
      Instance instance = {scene_.nodes[node].name,
                           useMesh(index),
                           materials_.use(mesh.mMaterialIndex),
                           MB_NONE,
                           worlds_[node],
                           node,
                           primitive};
      if (mesh.mNumBones > 0) {
        instance.skin = static_cast<uint32_t>(scene_.skins.size());
        instance.matrix = bindPlacement(scene_.skins.emplace_back(convertSkin(mesh)));
      }
      scene_.instances.push_back(std::move(instance));
    }
  }

  Context& context_;
  Scene& scene_;
  const aiScene& source_;
  MaterialConverter materials_;
  std::set<std::string_view> animated_;
  std::map<std::string_view, uint32_t> by_name_;  ///< Assimp knows joints by name alone.
  std::vector<const aiNode*> nodes_;              ///< Per node of the scene, like the next two.
  std::vector<Matrix> worlds_;
  std::vector<uint32_t> parents_;
  std::map<uint32_t, uint32_t> meshes_;
  uint64_t triangles_ = 0;
  uint64_t lines_ = 0;
};

}  // namespace

void convertScene(Context& context, const aiScene& source, const glm::dmat4& to_world) {
  SceneConverter(context, source).convert(to_world);
}

}  // namespace meshbake::import::assimp
