#include "import/assimp/convert.hpp"
#include "import/assimp/library.hpp"
#include "import/assimp/package.hpp"
#include "import/colors.hpp"
#include "import/formats.hpp"
#include "import/vertices.hpp"

namespace meshbake::import {

void read3mf(Context& context) {
  using namespace assimp;
  const Array<uint8_t> file = readFile(context.file.path());
  Package package = surveyPackage(context, asText(file));
  const Reading reading = read(asText(file), "3mf");
  // Assimp names a mesh "2" and its node "Object_2".
  const auto object_of = [&](const std::string& name) -> PackageObject& {
    return package.objects[name.substr(name.find('_') + 1)];
  };
  for (aiMesh* mesh : std::span(reading.scene->mMeshes, reading.scene->mNumMeshes)) {
    if (mesh == nullptr) refuse("two of its objects have one id; export the model again");
    if (!object_of(mesh->mName.C_Str()).has_material) mesh->mMaterialIndex = MB_NONE;
  }
  convertScene(context, *reading.scene, kFromZUp * scaling(glm::dvec3(package.metres)));

  Scene& scene = context.model.scene;
  const auto rename = [&](std::string& name) {
    if (const std::string& given = object_of(name).name; !given.empty()) name = given;
  };
  for (Mesh& mesh : scene.meshes) {
    PackageObject& object = object_of(mesh.name);
    if (object.colors.size() == 4 * mesh.indices.size())
      setCornerAttribute(mesh, {MB_COLOR, 0, std::move(object.colors)});
    if (object.uvs.size() == 2 * mesh.indices.size())
      setCornerAttribute(mesh, {MB_UV, 0, std::move(object.uvs)});
    rename(mesh.name);
  }
  for (Node& node : scene.nodes) rename(node.name);
  for (Instance& instance : scene.instances) rename(instance.name);
  for (Material& material : scene.materials) srgbToLinear(material.base_color);
}

}  // namespace meshbake::import
