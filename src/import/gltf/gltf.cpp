// A glTF file's instances and skins.

#include <algorithm>
#include <cmath>

#include "import/formats.hpp"
#include "import/gltf/container.hpp"
#include "import/gltf/extensions.hpp"
#include "import/gltf/meshes.hpp"
#include "import/gltf/tree.hpp"
#include "import/limits.hpp"
#include "import/skinning.hpp"
#include "import/text.hpp"

namespace meshbake::import {
namespace gltf {
namespace {

/// One placement of a node's mesh.
struct Copy {
  Matrix matrix;
  std::vector<CustomValue> custom;
};

class SceneReader {
 public:
  SceneReader(Context& context, Json root, std::optional<Bytes> binary)
      : context_(context),
        scene_(context.model.scene),
        root_(root),
        buffers_(context, root, binary),
        accessors_(context, root, buffers_),
        meshes_(context, root, buffers_, accessors_),
        nodes_(context, root),
        skins_(root["skins"].items()),
        scene_skins_(skins_.size(), MB_NONE) {}

  void read() {
    scene_.instances.reserve(nodes_.shown().size());
    for (const uint32_t node : nodes_.shown()) {
      if (nodes_[node]["mesh"]) addNode(node);
    }
    // A library of meshes.
    if (nodes_.size() == 0 || (root_["scenes"].items().empty() && scene_.instances.empty())) {
      for (uint32_t mesh = 0; mesh < meshes_.count(); ++mesh) {
        for (const auto& primitive : meshes_.use(mesh, {})) {
          scene_.instances.push_back({"", primitive.mesh, primitive.material, MB_NONE, kIdentity,
                                      MB_NONE, primitive.index});
        }
      }
    }
    meshes_.read();
  }

 private:
  uint32_t useSkin(uint32_t index) {
    if (scene_skins_[index] != MB_NONE) return scene_skins_[index];
    const Json json = skins_[index];
    std::vector<uint32_t> joints;
    for (const Json joint : json["joints"].items()) joints.push_back(joint.index(nodes_.size()));
    const Json bind_accessor = json["inverseBindMatrices"];
    const Array<float> binds = bind_accessor ? accessors_.read(bind_accessor, 16) : Array<float>();
    if (joints.empty() || (bind_accessor && binds.size() < 16 * joints.size())) {
      refuse("its skin lacks joints or bind matrices; export the model again");
    }
    Skin skin = {std::string(shortName(json["name"].name())), {}};
    const std::vector<uint32_t> parents = jointParents(joints, nodes_.parents());
    for (size_t i = 0; i < joints.size(); ++i) {
      Joint joint = {std::string(shortName(nodes_[joints[i]]["name"].name())), parents[i],
                     kIdentity, nodes_.world(joints[i]), nodes_.inScene(joints[i])};
      if (bind_accessor) std::copy_n(&binds[16 * i], 16, joint.inverse_bind.begin());
      joint.inverse_bind = affine(joint.inverse_bind);
      context_.charge(sizeof(Joint) + joint.name.size());
      skin.joints.push_back(std::move(joint));
    }
    scene_.skins.push_back(std::move(skin));
    return scene_skins_[index] = static_cast<uint32_t>(scene_.skins.size() - 1);
  }

  /// Gives the copies their values of an attribute that is not a part of their transform.
  void addCustom(std::string_view name, Json accessor, std::span<Copy> copies) {
    const Accessor opened = accessors_.open(accessors_.indexOf(accessor), 1, 16);
    const uint32_t attribute = meshes_.useCustom(name, opened.components);
    if (attribute == MB_NONE) return;
    context_.charge(copies.size() * sizeof(CustomValue));
    const Array<float> values = accessors_.read(accessor, opened.components);
    if (opened.count != copies.size()) refuseLengths();
    for (size_t i = 0; i < copies.size(); ++i) {
      CustomValue custom = {attribute, {}};
      std::copy_n(&values[i * opened.components], opened.components, custom.value.begin());
      if (!std::ranges::all_of(custom.value, [](float value) { return std::isfinite(value); }))
        refuse("its attribute {} has a non-finite value; export the model again", quote(name));
      std::vector<CustomValue>& list = copies[i].custom;
      const auto at = std::ranges::lower_bound(list, attribute, {}, &CustomValue::attribute);
      if (at == list.end() || at->attribute != attribute) list.insert(at, custom);
    }
  }

  [[noreturn]] static void refuseLengths() {
    refuse("its instance attributes differ in length; export the model again");
  }

  /// The node itself, or its copies under EXT_mesh_gpu_instancing. `reserve` hears their count, and
  /// that of their attributes, before anything of that size is made.
  template <class Reserve>
  std::vector<Copy> copiesOf(uint32_t node, const Reserve& reserve) {
    const Json attributes = nodes_[node]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
    auto members = attributes.members();
    const size_t count =
        members.empty() ? 1 : accessors_.open(accessors_.indexOf(members[0].second), 1, 16).count;
    const bool alone = members.empty();
    std::erase_if(members, [](const auto& member) {
      return member.first == "TRANSLATION" || member.first == "ROTATION" || member.first == "SCALE";
    });
    checkAttributeCount(members.size());
    reserve(count, members.size());
    std::vector<Copy> copies(count, {nodes_.world(node), {}});
    if (alone) return copies;

    const auto read = [&](std::string_view name, auto Trs::* part, std::vector<Trs>& parts) {
      if (!attributes[name]) return;
      const size_t width = (Trs().*part).size();
      const Array<float> values = accessors_.read(attributes[name], static_cast<uint32_t>(width));
      if (values.size() != count * width) refuseLengths();
      for (size_t i = 0; i < count; ++i)
        std::copy_n(&values[i * width], width, (parts[i].*part).begin());
    };
    std::vector<Trs> parts(count);
    read("TRANSLATION", &Trs::translation, parts);
    read("ROTATION", &Trs::rotation, parts);
    read("SCALE", &Trs::scale, parts);
    for (size_t i = 0; i < count; ++i) {
      double* matrix = copies[i].matrix.data();
      mbMultiplyMatrices(matrix, compose(parts[i]).data(), matrix);
    }
    for (const auto& [name, accessor] : members) addCustom(name, accessor, copies);
    return copies;
  }

  void addNode(uint32_t node) {
    const Json json = nodes_[node];
    const auto place = [&] { return nodes_.labelOf(node); };
    const uint32_t mesh = within(place, [&] { return json["mesh"].index(meshes_.count()); });
    const std::vector<Meshes::Primitive>& primitives = meshes_.use(mesh, json["weights"]);
    if (primitives.empty()) return;
    within(place, [&] {
      const std::string name(shortName(json["name"].name()));
      const bool skinned =
          json["skin"] && std::ranges::any_of(primitives, &Meshes::Primitive::skinned);
      if (skinned && json["extensions"]["EXT_mesh_gpu_instancing"]) {
        refuse(
            "it has both a skin and GPU instances, which glTF leaves undefined; export it without "
            "one of them");
      }
      const uint32_t skin = skinned ? useSkin(json["skin"].index(skins_.size())) : MB_NONE;
      // The specification has a skinned mesh follow its joints alone, and not its node.
      const Matrix bound = skinned ? bindPlacement(scene_.skins[skin]) : kIdentity;
      const auto reserve = [&](uint64_t copies, uint64_t values) {
        checkInstanceCount(scene_.instances.size() + copies * primitives.size());
        context_.charge(copies * primitives.size() *
                        (sizeof(Instance) + name.size() + values * sizeof(CustomValue)));
      };
      for (const Copy& copy : copiesOf(node, reserve)) {
        for (const Meshes::Primitive& primitive : primitives) {
          const bool follows = skinned && primitive.skinned;
          scene_.instances.push_back({name, primitive.mesh, primitive.material,
                                      follows ? skin : MB_NONE, follows ? bound : copy.matrix,
                                      nodes_.inScene(node), primitive.index, copy.custom});
        }
      }
    });
  }

  Context& context_;
  Scene& scene_;
  Json root_;
  Buffers buffers_;
  Accessors accessors_;
  Meshes meshes_;
  Tree nodes_;
  std::vector<Json> skins_;
  std::vector<uint32_t> scene_skins_;
};

}  // namespace
}  // namespace gltf

void readGltf(Context& context) {
  using namespace gltf;
  const Container container = openContainer(context.file);
  const JsonDocument document = container.parseJson();
  const Json root = document.root();
  checkSupport(root);

  SceneReader(context, root, container.binary).read();
  listLeftOut(context, root);
}

}  // namespace meshbake::import
