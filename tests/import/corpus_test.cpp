// Public models, against their published figures, their sources' other exports, and Assimp.

#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <assimp/Importer.hpp>
#include <catch2/catch_test_macros.hpp>
#include <fstream>

#include "base/text.hpp"
#include "import/models.hpp"
#include "import/shading.hpp"
#include "support/folders.hpp"
#include "support/missing.hpp"

namespace meshbake::test {
namespace {

Scene corpusScene(const std::string& name) {
  return load(corpusPath("formats/" + name)).scene;
}

/// Each corner of `a` must have its like in `b`.
void checkCornersWithin(const std::vector<Corner>& a, std::vector<Corner> b, double margin,
                        double attribute_margin) {
  const auto x = [](const Corner& corner) { return corner.position.x; };
  std::ranges::sort(b, {}, x);
  CHECK(std::ranges::count_if(a, [&](const Corner& corner) {
          return std::none_of(
              std::ranges::lower_bound(b, x(corner) - margin, {}, x),
              std::ranges::upper_bound(b, x(corner) + margin, {}, x), [&](const Corner& other) {
                return glm::distance(corner.position, other.position) <= margin &&
                       glm::distance(corner.normal, other.normal) <= attribute_margin &&
                       glm::distance(corner.uv, other.uv) <= attribute_margin;
              });
        }) == 0);
}

TEST_CASE("The format samples have their published numbers of triangles") {
  std::ifstream sources(corpusPath("SOURCES.md"));
  size_t count = 0;
  for (std::string line; std::getline(sources, line);) {
    if (!line.starts_with("| `gltf/") && !line.starts_with("| `fbx/") &&
        !line.starts_with("| `obj/"))
      continue;
    const std::string name = line.substr(3, line.find('`', 3) - 3);
    std::string figure = line.substr(line.find('|', line.find('|', 1) + 1) + 1, 12);
    std::erase(figure, ',');
    CAPTURE(name);
    ++count;
    if (std::stoul(figure) == 0 || name.find("_6100_") != std::string::npos) {
      refusalOf(corpusPath("formats/" + name));
      continue;
    }
    const Scene scene = corpusScene(name);
    size_t triangles = 0;
    for (const Instance& instance : scene.instances)
      triangles += scene.meshes[instance.mesh].triangleCount();
    CHECK(triangles == std::stoul(figure));
  }
  CHECK(count > 50);
}

TEST_CASE("FBX agrees with the OBJ that the same scene was exported to") {
  struct Sample {
    std::string name;
    std::string variant;
    double metres;
    bool z_up = false;
  };
  for (const auto& [name, variant, metres, z_up] :
       std::vector<Sample>{{"blender_282_suzanne_and_transform", "7400_binary", 1},
                           {"blender_340_mirrored_normals", "7400_binary", 1},
                           {"blender_340_z_up", "7400_binary", 1},
                           {"max_geometry_transform", "7700_ascii", 0.0254, true},
                           {"max_geometry_transform", "7700_binary", 0.0254, true},
                           {"max_geometry_transform_instances", "7700_binary", 0.0254, true},
                           {"maya_axes", "7700_ascii", 0.01},
                           {"maya_cube", "7500_ascii", 0.01},
                           {"maya_cube", "7500_binary", 0.01},
                           {"maya_instanced_pivots", "7700_ascii", 0.01},
                           {"maya_pivot_offset", "7700_binary", 0.01},
                           {"maya_pivots", "7500_ascii", 0.01},
                           {"maya_pivots", "7500_binary", 0.01}}) {
    CAPTURE(name, variant);
    Scene reference = corpusScene("fbx/reference/" + name + ".obj");
    const double s = metres;
    for (Instance& instance : reference.instances) {
      instance.matrix = z_up ? Matrix{s, 0, 0, 0, 0, 0, -s, 0, 0, s, 0, 0, 0, 0, 0, 1}
                             : toMatrix(scaling(glm::dvec3(s)));
    }
    checkCornersWithin(
        cornersOf(reference),
        cornersOf(corpusScene(
            std::string("fbx/").append(name).append("_").append(variant).append(".fbx"))),
        1e-4 * metres, 2e-3);
  }
}

TEST_CASE("An FBX skin in its bind pose leaves the mesh where its node has it") {
  const Scene scene = corpusScene("fbx/maya_game_sausage_7500_binary.fbx");
  const Instance& instance = scene.instances.at(0);
  REQUIRE(scene.skins.at(instance.skin).joints.size() == 3);
  const glm::dvec4 point(1, 2, 3, 1);
  for (const Joint& joint : scene.skins[0].joints) {
    checkNear(toGlm(joint.rest) * toGlm(joint.inverse_bind) * point,
              toGlm(instance.matrix) * point);
  }
}

TEST_CASE("Compressed and quantized glTF agrees with the plain file") {
  const std::vector<Corner> lantern = cornersOf(corpusScene("gltf/lantern_plain/Lantern.gltf"));
  checkCornersWithin(cornersOf(corpusScene("gltf/lantern_draco/Lantern.gltf")), lantern, 0.03,
                     0.05);
  checkCornersWithin(cornersOf(corpusScene("gltf/fern_meshopt.glb")),
                     cornersOf(corpusScene("gltf/fern_plain.glb")), 1e-5, 0.01);
  // This copy lost the texture transform that scaled its UVs, so only its shape can be compared.
  checkCornersWithin(cornersOf(corpusScene("gltf/lantern_quantized/Lantern.gltf")), lantern, 0.003,
                     1e9);
}

TEST_CASE("The images inside a binary FBX file are whole") {
  const Scene scene = corpusScene("fbx/blender_293_embedded_textures_7400_binary.fbx");
  CHECK(scene.images.size() > 1);
  for (const SourceImage& image : scene.images) {
    const Array<uint8_t> bytes = readImage(image);
    CHECK(
        (asText(bytes).starts_with("\x89PNG") && asText(bytes).ends_with("IEND\xAE\x42\x60\x82")));
  }
}

TEST_CASE("OBJ, glTF and FBX agree with Assimp on files that it reads rightly") {
  requireLinux("an Assimp with all its readers");
  for (const std::string name :
       {"obj/blender_279_ball_0_obj.obj", "obj/spot/spot_control_mesh.obj",
        "gltf/OrientationTest.glb", "gltf/BoxInterleaved.glb", "gltf/SimpleSparseAccessor.gltf",
        "gltf/TextureSettingsTest.glb", "fbx/maya_uv_and_color_sets_7500_binary.fbx",
        "fbx/blender_293_half_smooth_cube_7400_binary.fbx",
        "fbx/blender_suzanne_multimaterial_7400_binary.fbx"}) {
    CAPTURE(name);
    Assimp::Importer importer;
    const aiScene* scene = importer.ReadFile(
        corpusPath("formats/" + name),
        aiProcess_PreTransformVertices | aiProcess_FlipUVs | aiProcess_GlobalScale);
    REQUIRE(scene != nullptr);
    std::vector<Corner> theirs;
    for (const aiMesh* mesh : std::span(scene->mMeshes, scene->mNumMeshes)) {
      const auto at = [](const aiVector3D* values, size_t i) {
        return values != nullptr ? glm::dvec3(values[i].x, values[i].y, values[i].z)
                                 : glm::dvec3(0);
      };
      for (size_t i = 0; i < mesh->mNumVertices; ++i)
        theirs.push_back(
            {at(mesh->mVertices, i), at(mesh->mNormals, i), at(mesh->mTextureCoords[0], i)});
    }
    checkCornersWithin(cornersOf(corpusScene(name)), theirs, 1e-4, 1e-3);
  }
}

TEST_CASE("Generated tangents match those that exporters wrote") {
  // From Unity and from Maya. Nearly all must have the same sign and lie within 5 degrees.
  for (const char* name :
       {"gltf/lantern_plain/Lantern.gltf", "fbx/maya_game_sausage_7500_binary.fbx"}) {
    CAPTURE(name);
    size_t corners = 0;
    size_t close = 0;
    for (const Mesh& theirs : corpusScene(name).meshes) {
      if (import::findAttribute(theirs, MB_TANGENT) == nullptr ||
          import::findAttribute(theirs, MB_UV) == nullptr)
        continue;
      Mesh ours = theirs;
      import::generateTangents(ours, 0);
      for (size_t corner = 0; corner < ours.indices.size(); ++corner, ++corners) {
        const std::vector<float> a = valueAt(ours, corner, MB_TANGENT);
        const std::vector<float> b = valueAt(theirs, corner, MB_TANGENT);
        if (a[3] == b[3] &&
            glm::distance(import::vectorAt(a.data(), 0), import::vectorAt(b.data(), 0)) < 0.087)
          ++close;
      }
    }
    CAPTURE(close, corners);
    CHECK(close * 100 > corners * 99);
  }
}

}  // namespace
}  // namespace meshbake::test
